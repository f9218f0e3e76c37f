/* Why a request gave no reply, and what to do about it. */
#pragma once
#include "core/model/provider.h"

typedef enum {
    FAILURE_PASSING, /* The same request may work later. */
    FAILURE_FINAL,
    FAILURE_BLOCKED,   /* By the provider's policy. Nothing like the request is sent again. */
    FAILURE_OVERFLOW,  /* More tokens than the window holds. */
    FAILURE_TOO_LARGE, /* More bytes than the server reads. */
    FAILURE_BAD_CALL,  /* The server could not read the model's call. */
} FailureKind;

typedef struct {
    FailureKind kind;
    int status;   /* HTTP's, or the nearest for an error inside a stream; 0: the transfer broke. */
    char *words;  /* The server's own, without the key. */
    char *code;   /* The type and the code that it gave the error. */
    char *text;   /* A sentence on what happened. */
    char *remedy; /* A sentence on the fix; or NULL. */
    char *call;   /* What the model wrote, for FAILURE_BAD_CALL; or NULL. */
    gint64 wait_ms; /* That the server asked for; else 0. */
    gint64 window;  /* That an overflow named; else 0. */
    Usage usage;    /* What the server had counted before it failed. */
} Failure;

void failure_clear(Failure *failure);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Failure, failure_clear)

/* Each fills in a cleared failure. */
void failure_set(Failure *failure, FailureKind kind, const char *text, const char *remedy);
void failure_from_transfer(Failure *failure, const Provider *provider, const GError *cause);
void failure_from_status(Failure *failure, const Provider *provider); /* Of its latest reply. */
void failure_from_event(Failure *failure, const Provider *provider, const cJSON *event);

/* Sets BELAY_ERROR_OVERFLOW or BELAY_ERROR_SERVER, and returns FALSE. */
gboolean failure_to_error(const Failure *failure, GError **error);
