/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * OpenSSL's bare AES. Its EVP interface has global state, which belongs to the program that we are
 * loaded into and is torn down at exit while the engine may still run.
 */
#ifndef SIM_DEVICE_RDMA_AES_H
#define SIM_DEVICE_RDMA_AES_H

#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/aes.h>
#include <openssl/modes.h>

#endif
