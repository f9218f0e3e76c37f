/* Blocks of lines that a change removes in one place and adds in another, in any of its files. */
#pragma once
#include "core/protocol/change.h"

/* At least three lines, equal but for one shift of their indentation. */
typedef struct {
    const ChangeFile *from_file, *to_file;
    const ChangeLine *from, *to; /* The first of the removed lines, and of the added ones. */
    guint count;
    gboolean is_shifted;
} MovedBlock;

typedef struct MovedBlocks MovedBlocks;

/* Borrows the change. One of over 200,000 changed lines is not searched. */
MovedBlocks *moved_blocks_new(const Change *change);
void moved_blocks_free(MovedBlocks *blocks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MovedBlocks, moved_blocks_free)

/* The block that a line is part of; or NULL. */
const MovedBlock *moved_blocks_at(const MovedBlocks *blocks, const ChangeLine *line);
