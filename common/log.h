/* SPDX-License-Identifier: BSD-3-Clause */
/* Logging through rte_log, with one type for each library. It works without a running EAL. */
#ifndef MLXK_LOG_H
#define MLXK_LOG_H

#include <rte_log.h>

/* Each library has its own, hidden, from MLXK_LOG_DEFINE. */
__attribute__((visibility("hidden"))) uint32_t mlxk_log_type(void);

/* The type is registered at first use, since libmlxk has no constructor. */
#define MLXK_LOG_DEFINE(name)                                                              \
	uint32_t mlxk_log_type(void)                                                       \
	{                                                                                  \
		static int registered;                                                     \
		int type = __atomic_load_n(&registered, __ATOMIC_RELAXED);                 \
		if (type <= 0) {                                                           \
			type = rte_log_register_type_and_pick_level(name, RTE_LOG_NOTICE); \
			__atomic_store_n(&registered, type, __ATOMIC_RELAXED);             \
		}                                                                          \
		return type > 0 ? type : RTE_LOGTYPE_EAL;                                  \
	}

/* One line, about `subject`: a PCI address or a verbs device's name. */
#define MLXK_LOG(level, subject, format, ...) \
	rte_log(RTE_LOG_##level, mlxk_log_type(), "mlxk: %s: " format "\n", subject, ##__VA_ARGS__)

/* Logs an error, and has the value `err`. */
#define MLXK_FAIL(err, subject, ...)                 \
	({                                           \
		int err_ = (err);                    \
		MLXK_LOG(ERR, subject, __VA_ARGS__); \
		err_;                                \
	})

#endif
