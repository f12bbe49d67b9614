/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The general objects: DEKs, and the crypto login that wrapped DEKs need (rdma-core:
 * mlx5dv_crypto_login(3)).
 *
 * The card was commissioned with one pair, of id 0: a KEK of 16 zero bytes, under which DPDK's test
 * vectors are wrapped, and a credential of 40 zero bytes.
 */
#include "sim/device/rdma/dek.h"

#include "sim/device/command.h"
#include "sim/device/layout.h"
#include "sim/device/rdma/aes.h"
#include "sim/device/rdma/mmo.h"

#define KEK_BYTES 16
#define CREDENTIAL_BYTES 40
#define SHORT_KEY_BYTES 16

struct login {
	struct sim_object object;
	uint8_t context[MLXK_SIZE(crypto_login)]; /* Without the credential. */
};

const struct sim_dek *sim_dek_find(const struct sim_object *pd, uint32_t id, unsigned int purpose)
{
	const struct sim_dek *dek = sim_object_find(pd->adapter, SIM_TYPE_dek, 0, id);

	return dek && dek->pd == pd && MLXK_GET(dek, dek->context, key_purpose) == purpose ? dek :
											     NULL;
}

static bool unwrap(uint8_t *plain, const uint8_t *wrapped, unsigned int plain_bytes)
{
	static const uint8_t kek[KEK_BYTES];
	AES_KEY schedule;

	AES_set_decrypt_key(kek, KEK_BYTES * CHAR_BIT, &schedule);
	return AES_unwrap_key(&schedule, NULL, plain, wrapped, plain_bytes + MLXK_WRAP_BYTES) > 0;
}

static bool is_logged_in(const struct sim_command *command)
{
	const struct sim_object *login;

	TAILQ_FOREACH (login, &command->adapter->objects[SIM_TYPE_login], link)
		if (login->uid == command->uid)
			return true;
	return false;
}

static int need_login(struct sim_command *command)
{
	if (!command->adapter->model.wrapped_keys || is_logged_in(command))
		return 0;
	return sim_bad_parameter(command,
				 "the card takes wrapped DEKs, and this context has no login");
}

static int take_xts_dek(struct sim_command *command, struct sim_dek *dek, const uint8_t *given)
{
	const struct sim_model *model = &command->adapter->model;
	unsigned int tag_bytes = MLXK_GET(dek, dek->context, has_keytag) ? MLXK_DEK_TAG_BYTES : 0;
	unsigned int bytes = 2 * dek->key_bytes + tag_bytes;
	uint8_t plain[2 * SIM_AES_MAX_KEY_BYTES + MLXK_DEK_TAG_BYTES];

	if (!model->xts)
		return sim_bad_parameter(command, "the card has no AES-XTS");
	if (need_login(command))
		return command->status;
	if (!model->wrapped_keys)
		memcpy(plain, given, bytes);
	else if (!unwrap(plain, given, bytes))
		return sim_bad_parameter(command, "the DEK is not wrapped with the login's KEK");
	memcpy(dek->data_key, plain, dek->key_bytes);
	memcpy(dek->tweak_key, plain + dek->key_bytes, dek->key_bytes);
	memcpy(dek->tag, plain + bytes - tag_bytes, tag_bytes);
	explicit_bzero(plain, sizeof(plain));
	return 0;
}

static int take_gcm_dek(struct sim_command *command, struct sim_dek *dek, const uint8_t *given)
{
	if (!sim_mmo_engine(&command->adapter->model, MLXK_MMO_CRYPTO) ||
	    MLXK_GET(dek, dek->context, has_keytag))
		return sim_bad_parameter(command,
					 "the card has no AES-GCM, or the DEK has a keytag");
	memcpy(dek->data_key,
	       given + (dek->key_bytes == SHORT_KEY_BYTES ? MLXK_DEK_GCM_128_OFFSET : 0),
	       dek->key_bytes);
	return 0;
}

static int create_dek(struct sim_command *command, const uint8_t *given)
{
	struct sim_dek *dek = sim_object_new(command, SIM_TYPE_dek);

	if (!dek)
		return command->status;
	sim_object_keep_context(&dek->object, dek->context, given, MLXK_OFFSET_dek_key / CHAR_BIT);
	dek->pd = sim_object_use(command, SIM_TYPE_pd, MLXK_GET(dek, given, pd));
	if (!dek->pd)
		return command->status;
	if (MLXK_GET(dek, given, key_size) > MLXK_DEK_256 || MLXK_GET(dek, given, state))
		return sim_bad_parameter(command, "key_size or state is reserved");
	dek->key_bytes = SHORT_KEY_BYTES << MLXK_GET(dek, given, key_size);
	if (MLXK_GET(dek, given, key_purpose) == MLXK_DEK_FOR_XTS)
		return take_xts_dek(command, dek, MLXK_ADDR(dek, given, key));
	if (MLXK_GET(dek, given, key_purpose) == MLXK_DEK_FOR_GCM)
		return take_gcm_dek(command, dek, MLXK_ADDR(dek, given, key));
	return sim_bad_parameter(command, "that key_purpose is not offered");
}

static int create_login(struct sim_command *command, const uint8_t *given)
{
	static const uint8_t credential[CREDENTIAL_BYTES];
	uint8_t plain[CREDENTIAL_BYTES];
	struct login *login;

	if (!command->adapter->model.xts || !command->adapter->model.wrapped_keys)
		return sim_bad_parameter(command,
					 "the card takes no wrapped DEKs, so it has no login");
	if (is_logged_in(command))
		return sim_decline(command, MLXK_STATUS_BAD_RESOURCE_STATE,
				   "this context is logged in already");
	if (MLXK_GET(crypto_login, given, credential_pointer) ||
	    MLXK_GET(crypto_login, given, session_import_kek_ptr))
		return sim_decline(command, MLXK_STATUS_BAD_RESOURCE,
				   "the only credential and KEK have id 0");
	if (!unwrap(plain, MLXK_ADDR(crypto_login, given, credential), sizeof(plain)) ||
	    memcmp(plain, credential, sizeof(plain)) != 0)
		return sim_bad_parameter(command, "the credential is wrong");
	login = sim_object_new(command, SIM_TYPE_login);
	if (!login)
		return command->status;
	sim_object_keep_context(&login->object, login->context, given,
				MLXK_OFFSET_crypto_login_credential / CHAR_BIT);
	return 0;
}

static const struct general_type {
	uint16_t number;
	enum sim_type type;
	enum sim_layout layout;
	int (*create)(struct sim_command *command, const uint8_t *given);
} general_types[] = {
	{ MLXK_OBJECT_DEK, SIM_TYPE_dek, SIM_LAYOUT_dek, create_dek },
	{ MLXK_OBJECT_LOGIN, SIM_TYPE_login, SIM_LAYOUT_crypto_login, create_login },
};

static const struct general_type *general_type_of(const void *in)
{
	for (size_t i = 0; i < SIM_COUNT(general_types); i++)
		if (general_types[i].number == MLXK_GET(general_obj_in, in, obj_type))
			return &general_types[i];
	return NULL;
}

static int create_object(struct sim_command *command)
{
	const uint8_t *given = command->in + MLXK_SIZE(general_obj_in);
	const struct general_type *general = general_type_of(command->in);
	size_t size;

	if (!general)
		return sim_bad_parameter(command, "that type of object is not offered");
	size = sim_layout_size(general->layout);
	if (sim_check_list(command, MLXK_SIZE(general_obj_in), 1, size))
		return command->status;
	if (sim_layout_stray_bit(general->layout, given, size) >= 0)
		return sim_bad_parameter(command,
					 "a bit of the object is reserved, or beyond this model");
	if (general->create(command, given))
		return command->status;
	MLXK_SET(general_obj_out, command->out, obj_id, command->created->id);
	return 0;
}

static int query_object(struct sim_command *command)
{
	const struct general_type *general = general_type_of(command->in);
	const struct sim_object *object;

	if (!general)
		return sim_bad_parameter(command, "that type of object is not offered");
	object = sim_object_get(command, general->type,
				MLXK_GET(general_obj_in, command->in, obj_id));
	if (!object || need_login(command))
		return command->status;
	if (command->out_size < MLXK_SIZE(general_obj_out) + sim_layout_size(general->layout))
		return sim_decline(command, MLXK_STATUS_BAD_OUTPUT_LENGTH,
				   "its reply has no room for the object");
	memcpy(command->out + MLXK_SIZE(general_obj_out), object->context, object->context_size);
	return 0;
}

static void name_in(const struct sim_object *object, void *in)
{
	MLXK_SET(general_obj_in, in, obj_type,
		 object->type == SIM_TYPE_dek ? MLXK_OBJECT_DEK : MLXK_OBJECT_LOGIN);
	MLXK_SET(general_obj_in, in, obj_id, object->id);
}

static bool named_by(const struct sim_object *object, const void *in)
{
	const struct general_type *general = general_type_of(in);

	return general && general->type == object->type &&
	       MLXK_GET(general_obj_in, in, obj_id) == object->id;
}

static void destroy_dek(struct sim_object *object)
{
	struct sim_dek *dek = (struct sim_dek *)object;

	explicit_bzero(dek->data_key, sizeof(dek->data_key));
	explicit_bzero(dek->tweak_key, sizeof(dek->tweak_key));
}

/* obj_type lies where other commands have op_mod. */
static const struct sim_handler handlers[] = {
	{ MLXK_CMD_CREATE_GENERAL_OBJECT, create_object, SIM_HAS_OP_MOD },
	{ MLXK_CMD_QUERY_GENERAL_OBJECT, query_object, SIM_HAS_OP_MOD | SIM_READS },
	{ 0 },
};

const struct sim_object_type sim_dek_class = {
	.name = "dek",
	.size = sizeof(struct sim_dek),
	.id_bits = 24,
	.log_max = 20,
	.handlers = handlers,
	.destroy_opcode = MLXK_CMD_DESTROY_GENERAL_OBJECT,
	.destroy = destroy_dek,
	.name_in = name_in,
	.named_by = named_by,
};

const struct sim_object_type sim_login_class = {
	.name = "login",
	.size = sizeof(struct login),
	.id_bits = 24,
	.log_max = 16,
	.handlers = handlers,
	.destroy_opcode = MLXK_CMD_DESTROY_GENERAL_OBJECT,
	.name_in = name_in,
	.named_by = named_by,
};
