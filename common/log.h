/* SPDX-License-Identifier: BSD-3-Clause */
/* Logging through rte_log, with one type for each library. It works without a running EAL. */
#ifndef MLXK_LOG_H
#define MLXK_LOG_H

#include <stdarg.h>

#include <rte_log.h>

/* Each library has its own, hidden: libmlxk in core/eal.c, the others from MLXK_LOG_DEFINE. */
__attribute__((visibility("hidden"), cold, format(printf, 2, 3))) void
mlxk_log(uint32_t level, const char *format, ...);

/* The type is registered at first use, so a library needs no constructor for it. */
#define MLXK_LOG_TYPE(name, register_type)                                     \
	({                                                                     \
		static int registered;                                         \
		int type = __atomic_load_n(&registered, __ATOMIC_RELAXED);     \
		if (type <= 0) {                                               \
			type = (register_type)(name, RTE_LOG_NOTICE);          \
			__atomic_store_n(&registered, type, __ATOMIC_RELAXED); \
		}                                                              \
		type > 0 ? type : RTE_LOGTYPE_EAL;                             \
	})

#define MLXK_LOG_DEFINE(name)                                                                      \
	void mlxk_log(uint32_t level, const char *format, ...)                                     \
	{                                                                                          \
		va_list list;                                                                      \
		va_start(list, format);                                                            \
		rte_vlog(level, MLXK_LOG_TYPE(name, rte_log_register_type_and_pick_level), format, \
			 list);                                                                    \
		va_end(list);                                                                      \
	}

/* One line, about `subject`: a PCI address or a verbs device's name. */
#define MLXK_LOG(level, subject, format, ...) \
	mlxk_log(RTE_LOG_##level, "mlxk: %s: " format "\n", subject, ##__VA_ARGS__)

/* Logs an error, and has the value `err`. */
#define MLXK_FAIL(err, subject, ...)                 \
	({                                           \
		int err_ = (err);                    \
		MLXK_LOG(ERR, subject, __VA_ARGS__); \
		err_;                                \
	})

#endif
