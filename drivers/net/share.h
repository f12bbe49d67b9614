/* SPDX-License-Identifier: BSD-3-Clause */
/* The names by which config.c knows mp.h. */
#ifndef MLXK_NET_SHARE_H
#define MLXK_NET_SHARE_H

#include "drivers/net/mp.h"

#define MLXK_SHARE_READ_CLOCK MLXK_MP_READ_CLOCK
#define mlxk_share_request mlxk_mp_request
#define mlxk_share_ask mlxk_mp_ask

#endif
