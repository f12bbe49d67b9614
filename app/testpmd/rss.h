/* SPDX-License-Identifier: BSD-3-Clause */
/* The words of RSS, which both the port commands and the flow action use. */
#ifndef MLXK_TESTPMD_RSS_H
#define MLXK_TESTPMD_RSS_H

#include "app/testpmd/command.h"

#define RSS_MAX_KEY 64

/* Gives the RTE_ETH_RSS_* bits as the value's number. */
bool rss_parse_type(struct parser *parser, struct value *value);

/* Gives the key as the value's data, valid until the next call, and its length as the number. */
bool rss_parse_key(struct parser *parser, struct value *value);

#endif
