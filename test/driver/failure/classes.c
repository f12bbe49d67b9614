/* SPDX-License-Identifier: BSD-3-Clause */
/* What the crypto, compress and DMA drivers do when the adapter errs, stalls, lies or dies. */

#include <rte_cryptodev.h>
#include <rte_dev.h>

#include "test/driver/control/outside.h"
#include "test/driver/failure/engines.h"
#include "test/driver/failure/twice.h"
#include "test/driver/failure/watch.h"

#define ROUNDS 60
#define MAX_STEPS 200

static const struct engine *engine;
static struct {
	unsigned int in, out, failed;
} queues[2];
/* After a lie, an operation may come back before it is done. */
static bool trusting;

static int try_open(void)
{
	memset(queues, 0, sizeof(queues));
	return engine->open();
}

static void open_engine(void)
{
	assert_int_equal(test_device_probe(0, engine->args), 0);
	assert_int_equal(try_open(), 0);
}

static void close_engine(void)
{
	engine->close();
	test_device_remove(0);
	assert_int_equal(mlxk_sim_objects(0, NULL, NULL, 0), 0);
}

static unsigned int enqueue(uint16_t queue, unsigned int most)
{
	unsigned int count = 0;

	for (; count < most && queues[queue].in - queues[queue].out < ENGINE_DEPTH &&
	       engine->enqueue(queue, queues[queue].in);
	     count++)
		queues[queue].in++;
	return count;
}

static void dequeue(uint16_t queue)
{
	enum engine_result result;

	while ((result = engine->dequeue(queue, queues[queue].out))) {
		assert_int_not_equal(queues[queue].out, queues[queue].in);
		if (result == ENGINE_DONE && trusting)
			assert_true(engine_output_is_right(queue, queues[queue].out));
		queues[queue].failed += result == ENGINE_FAILED;
		queues[queue].out++;
	}
}

static void drain(uint16_t queue)
{
	for (int steps = 0; queues[queue].out != queues[queue].in; steps++) {
		assert_in_range(steps, 0, MAX_STEPS);
		test_step();
		dequeue(queue);
	}
	dequeue(queue);
}

static void assert_it_works(uint16_t queue)
{
	unsigned int failed = queues[queue].failed;

	assert_int_equal(enqueue(queue, ENGINE_DEPTH), ENGINE_DEPTH);
	drain(queue);
	assert_int_equal(queues[queue].failed, failed);
}

TEST(each_error_costs_one_operation_and_the_log_stays_short)
{
	open_engine();
	log_watch_begin();
	for (unsigned int round = 0; round < ROUNDS; round++) {
		assert_int_equal(mlxk_sim_fault("qp", round % ENGINE_DEPTH + 1), 0);
		assert_int_equal(enqueue(0, ENGINE_DEPTH), ENGINE_DEPTH);
		test_step();
		if (engine->queues > 1)
			assert_it_works(1);
		drain(0);
		assert_int_equal(queues[0].failed, round + 1);
	}
	log_watch_end("an operation failed");
	assert_int_equal(engine->errors(), ROUNDS);
	close_engine();
}

TEST(a_stalled_queue_goes_on_later_or_closes_for_good)
{
	open_engine();
	assert_int_equal(mlxk_sim_fault("stall@qp", 4), 0);
	enqueue(0, ENGINE_DEPTH);
	test_step();
	if (engine->queues > 1)
		assert_it_works(1);
	dequeue(0);
	assert_in_range(queues[0].out, 0, 4);
	assert_int_equal(mlxk_sim_cause(0, "unstall"), 0);
	drain(0);
	assert_int_equal(queues[0].failed, 0);

	assert_int_equal(mlxk_sim_cause(0, "stall"), 0);
	enqueue(0, ENGINE_DEPTH);
	test_step();
	engine->close();
	assert_int_equal(mlxk_sim_cause(0, "unstall"), 0);
	test_step();
	for (unsigned int i = 0; i < ENGINE_DEPTH; i++)
		assert_true(engine_output_is_untouched(0, i));
	test_device_remove(0);
	assert_int_equal(mlxk_sim_objects(0, NULL, NULL, 0), 0);
}

static void die_at_work(const char *death)
{
	static unsigned int events;

	open_engine();
	events = 0;
	engine->count_events(&events);
	assert_int_equal(enqueue(0, 5), 5);
	test_step();
	assert_int_equal(mlxk_sim_fault(death, 1), 0);
	assert_int_equal(enqueue(0, 20), 20);
	test_step();
	WAIT_UNTIL(test_load(&events));
	assert_int_equal(enqueue(engine->queues - 1, 1), 0);
	dequeue(0);
	assert_int_equal(queues[0].out, 25);
	assert_in_range(queues[0].failed, 19, 20);
	assert_int_equal(engine->errors(), queues[0].failed);
	assert_int_equal(enqueue(0, 1), 0);
	test_settle();
	assert_int_equal(events, 1);
	engine->count_events(NULL);
	close_engine();
}

TEST(after_its_end_all_comes_back_and_a_new_probe_works)
{
	const struct sweep_holdings before = sweep_holdings();

	die_at_work("fatal@qp");
	die_at_work("remove@qp");
	assert_int_not_equal(test_device_probe(0, engine->args), 0);
	assert_int_equal(mlxk_sim_cause(0, "restore"), 0);
	open_engine();
	assert_it_works(0);
	close_engine();
	sweep_assert_holdings(&before);
}

static void on_crypto_error(uint8_t id __rte_unused,
			    enum rte_cryptodev_event_type type __rte_unused,
			    void *unused __rte_unused)
{
	twice_remove_second();
}

static void on_removal(const char *name __rte_unused, enum rte_dev_event_type type __rte_unused,
		       void *unused __rte_unused)
{
	twice_remove_second();
}

TEST(its_callbacks_removal_is_refused_during_another_threads)
{
	const char *address = test_device_address(0);

	assert_int_equal(test_device_probe(0, engine->args), 0);
	assert_int_equal(rte_dev_event_callback_register(address, on_removal, NULL), 0);
	if (rte_cryptodev_count())
		assert_int_equal(rte_cryptodev_callback_register(0, RTE_CRYPTODEV_EVENT_ERROR,
								 on_crypto_error, NULL),
				 0);
	twice_remove_first();
	assert_int_equal(rte_dev_event_callback_unregister(address, on_removal, NULL), 1);
}

static void live_warily(void)
{
	if (test_device_probe(0, engine->args))
		return;
	if (!try_open()) {
		/* So that recovery's commands are among those of its life. */
		assert_true(mlxk_sim_fault("qp", 1) >= 0);
		enqueue(0, 2);
		WAIT_UNTIL((test_step(), dequeue(0), queues[0].out == queues[0].in));
		assert_true(mlxk_sim_fault("qp", 0) >= 0);
	}
	close_engine();
}

TEST(the_adapter_may_die_after_any_command)
{
	sweep_deaths(live_warily);
}

TEST(wrong_indexes_and_lengths_return_each_operation_once)
{
	open_engine();
	trusting = false;
	assert_int_equal(mlxk_sim_fault("garble:one_in", 3), 0);
	for (unsigned int round = 0; round < 5 * ROUNDS; round++) {
		enqueue(0, round % 8 + 1);
		test_step();
		dequeue(0);
	}
	assert_int_equal(mlxk_sim_fault("garble", 0), 0);
	/* What a completion has passed over comes back with the next. */
	enqueue(0, 1);
	drain(0);
	assert_in_range(queues[0].failed, 1, queues[0].out - 1);
	assert_int_equal(engine->errors(), queues[0].failed);
	trusting = true;
	assert_it_works(0);
	close_engine();
}

static void begin(const struct engine *chosen)
{
	engine = chosen;
	trusting = true;
	test_needs_model();
	assert_int_equal(mlxk_sim_park(), 0);
	test_device_remove(0);
	sweep_fail_allocation(0); /* Blocks are counted from here on. */
	engines_begin();
	open_engine();
	assert_it_works(0);
	close_engine();
}

TEST(nothing_is_left)
{
	engines_end();
}

#define ENGINE_SUITE(name)                                                                         \
	TEST(name##_works_without_faults)                                                          \
	{                                                                                          \
		begin(&name##_engine);                                                             \
	}                                                                                          \
	MLXK_TEST_SUITE(name##_failure_autotest, cmocka_unit_test(name##_works_without_faults),    \
			cmocka_unit_test(each_error_costs_one_operation_and_the_log_stays_short),  \
			cmocka_unit_test(a_stalled_queue_goes_on_later_or_closes_for_good),        \
			cmocka_unit_test(after_its_end_all_comes_back_and_a_new_probe_works),      \
			cmocka_unit_test(its_callbacks_removal_is_refused_during_another_threads), \
			cmocka_unit_test(the_adapter_may_die_after_any_command),                   \
			cmocka_unit_test(wrong_indexes_and_lengths_return_each_operation_once),    \
			cmocka_unit_test(nothing_is_left))

ENGINE_SUITE(xts)
ENGINE_SUITE(gcm)
ENGINE_SUITE(compress)
ENGINE_SUITE(dma)
