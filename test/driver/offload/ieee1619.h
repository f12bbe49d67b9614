/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The test vectors of IEEE P1619/D16, annex B, each with the SHA-256 of its ciphertext. Vectors 15
 * to 18 are 17 to 20 bytes long, which no block size of the adapter allows.
 */
#ifndef MLXK_TEST_DRIVER_OFFLOAD_IEEE1619_H
#define MLXK_TEST_DRIVER_OFFLOAD_IEEE1619_H

#include <stdint.h>

/* A plaintext is one repeated byte, or one of these. */
#define IEEE_COUNTING 0x100
/* The ciphertext of the row before, encrypted again as each data unit between the two. */
#define IEEE_PREVIOUS 0x101

#define IEEE_KEY_128 "2718281828459045235360287471352631415926535897932384626433832795"
#define IEEE_KEY_256                                                       \
	"2718281828459045235360287471352662497757247093699959574966967627" \
	"3141592653589793238462643383279502884197169399375105820974944592"

static const struct ieee_vector {
	unsigned int number;
	uint32_t bytes;
	unsigned int text;
	uint64_t unit;
	const char *key;
	const char *digest;
} ieee_vectors[] = {
	{ 1, 32, 0x0, 0x0, "0000000000000000000000000000000000000000000000000000000000000000",
	  "4d42b3ede8d728566e94d3a80080f0fa70606f248e37aed8303aa096a614b4b8" },
	{ 2, 32, 0x44, 0x3333333333,
	  "1111111111111111111111111111111122222222222222222222222222222222",
	  "4af6c9f8ccd33a12dd1fc76df4c68cfdbbb602fecd1173d136fe57982c369669" },
	{ 3, 32, 0x44, 0x3333333333,
	  "fffefdfcfbfaf9f8f7f6f5f4f3f2f1f022222222222222222222222222222222",
	  "8d869cdbd9d1a9da035dc9618849533bc62d582423280000af2b093012cc4b61" },
	{ 4, 512, IEEE_COUNTING, 0x0, IEEE_KEY_128,
	  "ebee4d64dd2395bb2d6a2d37a0a48ecb2bf4913cfc99d27c2214f2f4144715ea" },
	{ 5, 512, IEEE_PREVIOUS, 0x1, IEEE_KEY_128,
	  "bed1b9d9bf8ce83a2ae1981fbd5f2b0c40e21bba5d57df2ea16ecd0975f25215" },
	{ 6, 512, IEEE_PREVIOUS, 0x2, IEEE_KEY_128,
	  "68f1e84faa401c9914a7fd6fc565eaa7b531cedbc22bd28269aa58b15ceec03f" },
	{ 7, 512, IEEE_PREVIOUS, 0xfd, IEEE_KEY_128,
	  "e79164ec75ee2be22b85c9abec46d919916e0dae311ac7777ac37adc94abf2b5" },
	{ 8, 512, IEEE_PREVIOUS, 0xfe, IEEE_KEY_128,
	  "21c28d54ece4f4696129f67e2e0f8a1a6f452fd6609cc9eeb3d3b56ca8ce6269" },
	{ 9, 512, IEEE_PREVIOUS, 0xff, IEEE_KEY_128,
	  "f4e8fa6b2cbf859268ce071a3f557dd1130e24748fe82d6c2ff34f0c5d52f57b" },
	{ 10, 512, IEEE_COUNTING, 0xff, IEEE_KEY_256,
	  "e97e974fa393af794f7a4684395814cf820de60a01eaec677d87b452e316b364" },
	{ 11, 512, IEEE_COUNTING, 0xffff, IEEE_KEY_256,
	  "def4fad29e95dfe1a24b1ad4620f86d7be094cced5b19e0b121aa82d9e6baf98" },
	{ 12, 512, IEEE_COUNTING, 0xffffff, IEEE_KEY_256,
	  "8bf44861a081dd660d91ce615b5cdfb4d5df9d72c3025c12e67cc0ae097fa5d5" },
	{ 13, 512, IEEE_COUNTING, 0xffffffff, IEEE_KEY_256,
	  "c706140a11affda7402234f5e6331eacbfeb687d8e80d83962691823bb3636f0" },
	{ 14, 512, IEEE_COUNTING, 0xffffffffff, IEEE_KEY_256,
	  "afba71abc4e95b186d89a63a5437c1bafcfd1a18ca273970c534aba4f8d05282" },
	{ 19, 512, IEEE_COUNTING, 0xa987654321,
	  "e0e1e2e3e4e5e6e7e8e9eaebecedeeefc0c1c2c3c4c5c6c7c8c9cacbcccdcecf",
	  "36e32e6ec26a4e2a05993f91af535f405e0317863a14aea7c0cfbdafed6442ca" },
};

#endif
