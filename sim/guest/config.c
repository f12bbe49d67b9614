/* SPDX-License-Identifier: BSD-3-Clause */
/* Config space and MSI-X. QEMU's proxy has neither, and passes on only 256 bytes. */
#include <linux/pci_regs.h>

#include "sim/guest/pci.h"

#define EXPRESS 0x40
#define MSIX 0x80
#define CLASS_ETHERNET 0x020000
#define MULTI_FUNCTION 0x80
#define SUBSYSTEM 0x0016
#define LINK_16GT_X16 (PCI_EXP_LNKCAP_SLS_16_0GB | 16 << 4)

static void put(uint8_t *space, uint32_t offset, uint32_t value, uint32_t size)
{
	memcpy(space + offset, &value, size);
}

void sim_config_init(struct sim_pci *pci)
{
	uint8_t *space = pci->config;

	put(space, PCI_VENDOR_ID, SIM_MODEL_VENDOR_ID, 2);
	put(space, PCI_DEVICE_ID, sim_model_device_id(&pci->adapter->model), 2);
	put(space, PCI_STATUS, PCI_STATUS_CAP_LIST, 2);
	put(space, PCI_CLASS_REVISION, CLASS_ETHERNET << 8, 4);
	put(space, PCI_HEADER_TYPE, MULTI_FUNCTION, 1);
	/* A card's BAR has 64 bits, but QEMU would take its halves for two. */
	put(space, PCI_BASE_ADDRESS_0, PCI_BASE_ADDRESS_MEM_PREFETCH, 4);
	put(space, PCI_SUBSYSTEM_VENDOR_ID, SIM_MODEL_VENDOR_ID | SUBSYSTEM << 16, 4);
	put(space, PCI_CAPABILITY_LIST, EXPRESS, 1);
	put(space, EXPRESS, PCI_CAP_ID_EXP | MSIX << 8, 2);
	put(space, EXPRESS + PCI_EXP_FLAGS, 2, 2);
	put(space, EXPRESS + PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_RELAX_EN, 2);
	put(space, EXPRESS + PCI_EXP_LNKCAP, LINK_16GT_X16, 4);
	put(space, EXPRESS + PCI_EXP_LNKSTA, LINK_16GT_X16, 2);
	put(space, MSIX, PCI_CAP_ID_MSIX, 2);
	put(space, MSIX + PCI_MSIX_FLAGS, SIM_VECTORS - 1, 2);
	put(space, MSIX + PCI_MSIX_TABLE, SIM_MSIX_TABLE, 4);
	put(space, MSIX + PCI_MSIX_PBA, SIM_MSIX_PENDING, 4);
	for (int i = 0; i < SIM_VECTORS; i++)
		pci->msix[i].masked = PCI_MSIX_ENTRY_CTRL_MASKBIT;
}

static uint8_t writable_bits(uint32_t offset)
{
	uint8_t mask[SIM_CONFIG_BYTES] = { 0 };

	put(mask, PCI_COMMAND, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_INTX_DISABLE,
	    2);
	put(mask, PCI_BASE_ADDRESS_0, ~(SIM_BAR_BYTES - 1), 4);
	put(mask, EXPRESS + PCI_EXP_DEVCTL, (uint16_t)~PCI_EXP_DEVCTL_BCR_FLR, 2);
	put(mask, MSIX + PCI_MSIX_FLAGS, PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL, 2);
	return mask[offset];
}

static bool is_there(const struct sim_pci *pci, uint32_t offset, uint32_t size)
{
	return !pci->adapter->shared->removed && size <= sizeof(uint32_t) &&
	       offset <= SIM_CONFIG_BYTES - size;
}

uint32_t sim_config_read(const struct sim_pci *pci, uint32_t offset, uint32_t size)
{
	uint32_t value = 0;

	if (!is_there(pci, offset, size))
		return UINT32_MAX;
	memcpy(&value, pci->config + offset, size);
	return value;
}

void sim_config_write(struct sim_pci *pci, uint32_t offset, uint32_t value, uint32_t size)
{
	if (!is_there(pci, offset, size))
		return;
	for (uint32_t at = offset; at < offset + size; at++, value >>= 8)
		pci->config[at] ^= (pci->config[at] ^ value) & writable_bits(at);
	sim_msix_deliver(pci);
}

void sim_msix_deliver(struct sim_pci *pci)
{
	uint32_t flags = sim_config_read(pci, MSIX + PCI_MSIX_FLAGS, 2);

	if (!(flags & PCI_MSIX_FLAGS_ENABLE) || flags & PCI_MSIX_FLAGS_MASKALL)
		return;
	for (uint64_t left = pci->pending; left; left &= left - 1) {
		int vector = __builtin_ctzll(left);
		const struct sim_msix_entry *entry = &pci->msix[vector];

		if (!(entry->masked & PCI_MSIX_ENTRY_CTRL_MASKBIT) &&
		    sim_proxy_write_memory((uint64_t)entry->address_high << 32 | entry->address_low,
					   entry->data))
			pci->pending &= ~(UINT64_C(1) << vector);
	}
}
