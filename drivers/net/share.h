/* SPDX-License-Identifier: BSD-3-Clause */
/* The names by which config.c and ethdev.c know mp.h. */
#ifndef MLXK_NET_SHARE_H
#define MLXK_NET_SHARE_H

#include "drivers/net/mp.h"

#define MLXK_SHARE_READ_CLOCK MLXK_MP_READ_CLOCK
#define mlxk_share_request mlxk_mp_request
#define mlxk_share_ask mlxk_mp_ask
#define mlxk_share_offer mlxk_mp_offer
#define mlxk_share_withdraw mlxk_mp_withdraw
#define mlxk_queue_state_serve() 0

#endif
