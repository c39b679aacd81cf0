-- Runs on SQLite and on PostgreSQL. Times are seconds since the Unix epoch. Text that an agent chose is stored only
-- as JSON or as a hash, because PostgreSQL's TEXT cannot hold a NUL.

-- One round of asking about one call.
CREATE TABLE requests (
    serial BIGINT PRIMARY KEY,
    id TEXT NOT NULL,
    round BIGINT NOT NULL,
    holder TEXT NOT NULL,
    -- The holder without its end user.
    agent TEXT NOT NULL,
    session TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    on_server TEXT NOT NULL,
    bytes BIGINT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('pending', 'approved', 'rejected')),
    asked_at BIGINT NOT NULL,
    -- When it was decided or, while pending, when it lapses.
    closed_at BIGINT NOT NULL,
    -- When the decision stops counting.
    holds_until BIGINT NOT NULL DEFAULT 0,
    -- NULL when an envelope decided.
    decided_by TEXT,
    envelope TEXT,
    redeemed_reply BIGINT,
    redeemed_mcp BIGINT,
    detail TEXT NOT NULL,
    UNIQUE (id, round)
);
CREATE INDEX requests_open ON requests (closed_at, agent, session, bytes, state) WHERE state = 'pending';
CREATE INDEX requests_history ON requests (closed_at);
CREATE INDEX requests_on_server ON requests (holder, on_server);
CREATE INDEX requests_envelope ON requests (envelope);

-- The whole arguments of a call whose detail has only their start.
CREATE TABLE arguments (
    id TEXT PRIMARY KEY,
    json TEXT NOT NULL
);

CREATE TABLE envelopes (
    serial BIGINT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    holder TEXT NOT NULL,
    -- The key that signed it. Under another key it counts for nothing.
    cosigner TEXT NOT NULL,
    expires BIGINT NOT NULL,
    revoked_at BIGINT,
    revoked_by TEXT,
    token TEXT NOT NULL,
    detail TEXT NOT NULL
);
CREATE INDEX envelopes_holder ON envelopes (holder, expires);
CREATE INDEX envelopes_expiry ON envelopes (expires);

CREATE TABLE accounts (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL
);

-- Browser sessions and one-time links. Each lasts only as long as the token that it came from.
CREATE TABLE logins (
    secret_hash TEXT PRIMARY KEY,
    kind TEXT NOT NULL CHECK (kind IN ('session', 'link')),
    token_hash TEXT NOT NULL,
    expires BIGINT NOT NULL
);

CREATE TABLE audit (
    serial BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    detail TEXT NOT NULL
);
