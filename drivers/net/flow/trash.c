/* SPDX-License-Identifier: BSD-3-Clause */
/* Destroys objects in order, now or later. */

#include "drivers/net/flow/trash.h"

#include <stdlib.h>

#include "common/log.h"

/* It holds one of the three. */
struct mlxk_litter {
	STAILQ_ENTRY(mlxk_litter) link;
	struct mlxk_devx_object object;
	struct ibv_flow *flow;
	struct mlx5dv_flow_matcher *matcher;
};

static int destroy(const struct mlxk_device *dev, struct mlxk_litter *litter)
{
	int err;

	if (litter->flow)
		err = dev->glue->flow_destroy(litter->flow);
	else if (litter->matcher)
		err = dev->glue->matcher_destroy(litter->matcher);
	else
		return mlxk_devx_destroy(&litter->object);
	if (!err || mlxk_dev_is_removed(dev))
		return 0;
	return MLXK_FAIL(err, dev->name, "cannot remove a steering rule (%s)", strerror(-err));
}

static void throw_away(struct mlxk_trash *trash, struct mlxk_litter litter)
{
	struct mlxk_litter *kept;

	if (STAILQ_EMPTY(&trash->litter) && !destroy(trash->dev, &litter))
		return;
	kept = malloc(sizeof(*kept));
	if (!kept)
		return;
	*kept = litter;
	STAILQ_INSERT_TAIL(&trash->litter, kept, link);
}

void mlxk_trash_object(struct mlxk_trash *trash, struct mlxk_devx_object *object)
{
	if (object->handle)
		throw_away(trash, (struct mlxk_litter){ .object = *object });
	*object = (struct mlxk_devx_object){ 0 };
}

void mlxk_trash_flow(struct mlxk_trash *trash, struct ibv_flow *flow)
{
	throw_away(trash, (struct mlxk_litter){ .flow = flow });
}

void mlxk_trash_matcher(struct mlxk_trash *trash, struct mlx5dv_flow_matcher *matcher)
{
	throw_away(trash, (struct mlxk_litter){ .matcher = matcher });
}

static void drop_first(struct mlxk_trash *trash)
{
	struct mlxk_litter *litter = STAILQ_FIRST(&trash->litter);

	STAILQ_REMOVE_HEAD(&trash->litter, link);
	free(litter);
}

int mlxk_trash_empty(struct mlxk_trash *trash)
{
	while (!STAILQ_EMPTY(&trash->litter)) {
		int err = destroy(trash->dev, STAILQ_FIRST(&trash->litter));

		if (err)
			return err;
		drop_first(trash);
	}
	return 0;
}

void mlxk_trash_abandon(struct mlxk_trash *trash)
{
	while (!STAILQ_EMPTY(&trash->litter))
		drop_first(trash);
}
