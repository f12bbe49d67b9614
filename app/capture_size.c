/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * For buildtools/run; not installed. Prints how many frames the capture on standard input has, the
 * length of the longest, and that frame's number.
 */
#include <pcap/pcap.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
	char error[PCAP_ERRBUF_SIZE];
	pcap_t *capture = pcap_fopen_offline(stdin, error);
	unsigned long long count = 0, longest_at = 0;
	struct pcap_pkthdr *header;
	unsigned int longest = 0;
	const u_char *frame;
	int result;

	if (!capture) {
		fprintf(stderr, "%s\n", error);
		return EXIT_FAILURE;
	}
	while ((result = pcap_next_ex(capture, &header, &frame)) == 1) {
		count++;
		if (header->len > longest) {
			longest = header->len;
			longest_at = count;
		}
	}
	if (result == PCAP_ERROR_BREAK)
		printf("%llu %u %llu\n", count, longest, longest_at);
	else
		fprintf(stderr, "%s\n", pcap_geterr(capture));
	pcap_close(capture);
	return result == PCAP_ERROR_BREAK ? EXIT_SUCCESS : EXIT_FAILURE;
}
