-- Runs on SQLite and on PostgreSQL. Times are Unix milliseconds, and a hash is its 64 bits as a signed number.

CREATE TABLE records (
    -- The order of arrival. There can be gaps, and none is used twice.
    serial BIGINT PRIMARY KEY,
    time BIGINT NOT NULL,
    fingerprint BIGINT NOT NULL,
    session BIGINT NOT NULL,
    received BIGINT NOT NULL,
    source TEXT NOT NULL,
    json TEXT NOT NULL,
    UNIQUE (time, fingerprint)
);
CREATE INDEX records_session ON records (session, time, serial);

-- Only for a record that has signals or is part of a finding.
CREATE TABLE notes (
    serial BIGINT PRIMARY KEY REFERENCES records ON DELETE CASCADE,
    -- 1 once a finding has counted it.
    filed BIGINT NOT NULL,
    signals TEXT NOT NULL
);

CREATE TABLE findings (
    id BIGINT PRIMARY KEY,
    -- Its gravest record.
    serial BIGINT NOT NULL REFERENCES records ON DELETE CASCADE,
    severity DOUBLE PRECISION NOT NULL,
    calls BIGINT NOT NULL,
    first_at BIGINT NOT NULL,
    last_at BIGINT NOT NULL,
    -- Each with a space on both sides.
    tags TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('open', 'right', 'wrong')),
    mark TEXT,
    draft TEXT
);
-- Holds all that the filters read, so that a rare one scans no table.
CREATE INDEX findings_queue ON findings (severity, last_at, id, state, tags);
CREATE INDEX findings_serial ON findings (serial);

-- What training learns from. It outlives the record.
CREATE TABLE labels (
    serial BIGINT NOT NULL,
    origin TEXT NOT NULL CHECK (origin IN ('human', 'model')),
    example TEXT NOT NULL,
    PRIMARY KEY (serial, origin)
);

-- The charts' counts. The agent '' is all of them, and `what` is a verb's or a reason's tag.
CREATE TABLE tallies (
    step BIGINT NOT NULL,
    agent TEXT NOT NULL,
    slot BIGINT NOT NULL,
    what TEXT NOT NULL,
    calls BIGINT NOT NULL,
    PRIMARY KEY (step, agent, slot, what)
);

CREATE TABLE agents (
    id BIGINT PRIMARY KEY,
    last_at BIGINT NOT NULL,
    json TEXT NOT NULL
);

-- Totals, and how far each worker has come. One that is missing is 0.
CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    json TEXT NOT NULL
);

-- The history as it stood after the record with this serial. There is at most one.
CREATE TABLE snapshots (
    serial BIGINT PRIMARY KEY,
    history BYTEA NOT NULL
);
