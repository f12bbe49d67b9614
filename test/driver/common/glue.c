/* SPDX-License-Identifier: BSD-3-Clause */
/* What the glue's table promises, and no driver asks of it. */

#include <errno.h>

#include "common/core/device.h"
#include "test/support/suite.h"

static void assert_no_null(const void *table, size_t first, size_t size)
{
	for (size_t at = first; at < size; at += sizeof(void *))
		assert_non_null(*(void *const *)((const char *)table + at));
}

TEST(both_tables_have_every_entry)
{
	struct mlxk_device *dev;

	test_needs_model();
	assert_int_equal(mlxk_dev_open("mlx5_0", &dev), 0);
	assert_no_null(dev->glue, offsetof(struct mlxk_glue, mlx5), sizeof(struct mlxk_glue));
	assert_no_null(dev->glue->mlx5, offsetof(struct mlxk_glue_mlx5, open),
		       sizeof(struct mlxk_glue_mlx5));
	mlxk_dev_close(dev);
}

TEST(an_overlong_match_is_refused)
{
	static const uint8_t mask[MLXK_GLUE_MATCH_MAX_BYTES + 1];
	struct mlx5dv_flow_matcher *matcher;
	struct mlxk_device *dev;

	test_needs_model();
	assert_int_equal(mlxk_dev_open("mlx5_0", &dev), 0);
	assert_int_equal(
		dev->glue->mlx5->matcher_create(dev->context, 0, 0, mask, sizeof(mask), &matcher),
		-EINVAL);
	mlxk_dev_close(dev);
}

MLXK_TEST_SUITE(glue_autotest, cmocka_unit_test(both_tables_have_every_entry),
		cmocka_unit_test(an_overlong_match_is_refused))
