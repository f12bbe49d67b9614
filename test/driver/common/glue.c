/* SPDX-License-Identifier: BSD-3-Clause */
/* What the glue's table promises, and no driver asks of it. */

#include <errno.h>

#include "common/core/device.h"
#include "test/support/suite.h"

TEST(a_port_is_described_and_an_overlong_match_refused)
{
	static const uint8_t mask[MLXK_GLUE_MATCH_MAX_BYTES + 1];
	struct mlxk_glue_port_attr port = { 0 };
	struct mlx5dv_flow_matcher *matcher;
	struct mlxk_device *dev;

	test_needs_model();
	assert_int_equal(mlxk_dev_open("mlx5_0", &dev), 0);
	assert_int_equal(dev->glue->query_port(dev->context, 1, &port), 0);
	assert_true(port.ethernet);
	assert_int_equal(dev->glue->query_port(dev->context, 2, &port), -EINVAL);
	assert_int_equal(
		dev->glue->matcher_create(dev->context, 0, 0, mask, sizeof(mask), &matcher),
		-EINVAL);
	mlxk_dev_close(dev);
}

MLXK_TEST_SUITE(glue_autotest, cmocka_unit_test(a_port_is_described_and_an_overlong_match_refused))
