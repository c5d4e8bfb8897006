// SPDX-License-Identifier: GPL-2.0-only
/* allreduce: sum a vector of 1 MiB over all MPI ranks, each of which checks every element. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

#define COUNT (1 << 17)

static uint64_t mine[COUNT], sums[COUNT];

/* Differs by rank and by index, so that data which is lost or misplaced changes a sum. */
static uint64_t term(int rank, int index)
{
	return (rank + 1ULL) * (index + 1ULL) * 0x9e3779b97f4a7c15ULL;
}

int main(int argc, char **argv)
{
	int rank, ranks, right = 0;

	/* An MPI call that fails ends the job. */
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);

	for (int i = 0; i < COUNT; i++)
		mine[i] = term(rank, i);
	MPI_Allreduce(mine, sums, COUNT, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
	for (int i = 0; i < COUNT; i++) {
		uint64_t wanted = 0;

		for (int other = 0; other < ranks; other++)
			wanted += term(other, i);
		right += sums[i] == wanted;
	}
	printf("rank %d of %d: %d right sums\n", rank, ranks, right);

	MPI_Finalize();
	return right != COUNT;
}
