// SPDX-License-Identifier: GPL-2.0-only
/*
 * The libelf.a of Debian 13 calls these two and lacks them. They look after a tree that starts
 * zeroed and that only elf_getdata_rawchunk() fills, which nothing here calls.
 */

__attribute__((weak)) void eu_search_tree_init(void *tree);
__attribute__((weak)) void eu_search_tree_fini(void *tree, void (*free_node)(void *node));

void eu_search_tree_init(void *tree)
{
}

void eu_search_tree_fini(void *tree, void (*free_node)(void *node))
{
}
