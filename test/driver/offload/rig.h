/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the offload suites share: a device with two registered areas and a queue pair. Every call
 * fails the test if it cannot. The software adapter is stepped; a card is waited for.
 */
#ifndef MLXK_TEST_DRIVER_OFFLOAD_RIG_H
#define MLXK_TEST_DRIVER_OFFLOAD_RIG_H

#include <errno.h>
#include <string.h>

#include <isa-l/crc.h>
#include <mlxk/mlxk.h>
#include <mlxk/sim.h>
#include <rte_common.h>

#include "test/support/random.h"
#include "test/support/suite.h"

#define RIG_AREA_BYTES (4u << 20)
#define RIG_MAX_PIECES 256
#define RIG_MKEYS 8
#define RIG_UNTOUCHED 0xa5
#define RIG_KINDS 3

/* The queue pair's depth is no power of two, and its ring wraps every few dozen requests. */
#define RIG_DEPTH 12
#define RIG_SGES 20

#define OK(call) assert_int_equal(call, 0)
#define SILENT (&(const struct mlxk_request){ 0 })
#define SIGNALED(number, wait)         \
	(&(const struct mlxk_request){ \
		.id = (number), .fence = (wait), .signal = MLXK_SIGNAL_ALWAYS })

struct rig {
	struct mlxk_device *device;
	struct mlxk_device_caps caps;
	struct mlxk_region *region;
	uint8_t *source; /* Random bytes. */
	uint8_t *target; /* RIG_UNTOUCHED. */
	struct mlxk_cq *cq;
	struct mlxk_qp *qp;
	struct mlxk_mkey_pool *pools[RIG_KINDS];
	struct mlxk_mkey *mkeys[RIG_KINDS][RIG_MKEYS];
	uint64_t seed;
};

extern struct rig rig;

/* As cmocka's fixtures. Closing asserts that nothing is left on the adapter. */
int rig_open(void **state);
int rig_close(void **state);
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_open, rig_close)

/* The name of the `index`th adapter. It lasts until the next call. */
const char *rig_device_name(unsigned int index);

/* The objects on the first adapter, of one type or of all; 0 on a card. */
int rig_objects(const char *type);

void rig_replace_qp(const struct mlxk_qp_attr *attr);

/* RIG_MKEYS mkeys of a kind, from a pool that the rig owns. */
struct mlxk_mkey **rig_mkeys(enum mlxk_mkey_kind kind);

/* Lets the adapter work. It fails the test once `*spins`, from 0, shows a hang. */
void rig_spin(unsigned long *spins);

/* Waits for exactly `count` completions of `cq`. */
void rig_wait(struct mlxk_cq *cq, struct mlxk_completion *completions, unsigned int count);

/* Rings, and waits for the one completion, with that id. */
enum mlxk_result rig_finish(uint64_t id);

/* Waits for an accelerator's next operation, which must have that id. */
struct mlxk_accel_done rig_accel_wait(struct mlxk_accel *accel, uint64_t id);

/* Asserts that a write of the source's first bytes works. */
void rig_assert_usable(void);

static inline struct mlxk_sge rig_sge(const void *start, uint32_t length)
{
	return mlxk_region_sge(rig.region, start, length);
}

static inline struct mlxk_remote rig_remote(const void *start)
{
	return (struct mlxk_remote){ (uintptr_t)start, mlxk_region_remote_key(rig.region) };
}

static inline struct mlxk_remote rig_through(const struct mlxk_mkey *mkey)
{
	return (struct mlxk_remote){ 0, mlxk_mkey_value(mkey) };
}

struct rig_list {
	unsigned int count;
	struct mlxk_sge sges[RIG_MAX_PIECES + 1];
};

/* Cuts `bytes` at random into `pieces`, some perhaps empty, and lays them apart from `start` on. */
struct rig_list rig_scatter(uint8_t *start, uint32_t bytes, unsigned int pieces);

/* Copy between a list and plain bytes. */
void rig_gather(const struct rig_list *list, uint8_t *bytes);
void rig_fill(const struct rig_list *list, const uint8_t *bytes);

/* Asserts that the list holds those bytes, and that the byte after each piece is untouched. */
void rig_assert_list(const struct rig_list *list, const uint8_t *bytes);

/* OpenSSL's AES-XTS over units of `unit` bytes, and a CRC32C worked bit by bit. */
void reference_xts(bool encrypt, const uint8_t *key, size_t key_bytes, struct mlxk_tweak tweak,
		   uint32_t unit, const uint8_t *from, uint8_t *to, size_t bytes);
uint32_t reference_crc32c(uint32_t initial, const uint8_t *bytes, size_t count);

/* Copies blocks, each followed by its T10 fields with ISA-L's guard. */
void reference_dif(const struct mlxk_dif *dif, const uint8_t *from, uint8_t *to, size_t blocks);

extern const uint32_t rig_block_bytes[MLXK_XTS_BLOCK_4160 + 1];

#endif
