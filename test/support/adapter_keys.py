# SPDX-License-Identifier: BSD-3-Clause
"""Keys and ciphertext for the software adapter, made with the cryptography package."""

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.keywrap import aes_key_wrap

# The KEK and the credential that the model holds.
KEK, CREDENTIAL = bytes(16), bytes(40)


def wrap(secret):
    return aes_key_wrap(KEK, secret)


def xts(key, data, tweak=0, unit=512):
    def encrypt(at):
        mode = modes.XTS((tweak + at // unit).to_bytes(16, "little"))
        return Cipher(algorithms.AES(key), mode).encryptor().update(data[at:at + unit])

    return b"".join(map(encrypt, range(0, len(data), unit)))
