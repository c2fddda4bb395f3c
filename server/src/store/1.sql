-- Times are milliseconds since 1970, in UTC.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

CREATE TABLE accounts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  name TEXT NOT NULL UNIQUE COLLATE NOCASE,
  full_name TEXT NOT NULL,
  aliases TEXT NOT NULL, -- a JSON list of the roster's other ids
  is_staff INTEGER NOT NULL,
  password_hash TEXT NOT NULL,
  has_signed_in INTEGER NOT NULL DEFAULT 0,
  served_at INTEGER NOT NULL DEFAULT 0 -- when a grader last took up its work
) STRICT;

CREATE TABLE sessions (
  digest TEXT PRIMARY KEY, -- of the cookie, so that a backup signs nobody in
  account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
  expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE assignments (
  name TEXT PRIMARY KEY,
  is_hidden INTEGER NOT NULL,
  released_at INTEGER
) STRICT;

-- One student's partner, extension, adjustment and marks in one assignment.
CREATE TABLE entries (
  assignment TEXT NOT NULL,
  account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
  named_partner INTEGER REFERENCES accounts ON DELETE SET NULL, -- two who name each other are partners
  extended_to INTEGER,
  adjustment REAL,
  reason TEXT NOT NULL DEFAULT '',
  marks TEXT NOT NULL DEFAULT '{}', -- JSON: points by the mark's name
  marked_source TEXT,
  PRIMARY KEY (assignment, account)
) STRICT;

-- No row is ever deleted. A written report has NULL in source_path and source_digest.
CREATE TABLE uploads (
  receipt INTEGER PRIMARY KEY AUTOINCREMENT,
  assignment TEXT NOT NULL,
  account INTEGER NOT NULL REFERENCES accounts,
  received_at INTEGER NOT NULL,
  file_name TEXT NOT NULL,
  bytes INTEGER NOT NULL, -- of its row in contents
  sha256 TEXT NOT NULL,
  source_path TEXT, -- NULL in a report, as is the next
  source_digest TEXT,
  token_spent_at INTEGER,
  is_set_aside INTEGER NOT NULL DEFAULT 0 -- by staff, so that it neither counts nor is graded
) STRICT;
CREATE INDEX uploads_of ON uploads (account, assignment);

CREATE TABLE contents (
  receipt INTEGER PRIMARY KEY REFERENCES uploads,
  source TEXT,
  content BLOB NOT NULL
) STRICT;

-- The queue, and its results. A trial is a grading for a regrade that staff have yet to apply.
CREATE TABLE gradings (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  receipt INTEGER NOT NULL REFERENCES uploads,
  is_trial INTEGER NOT NULL,
  stage INTEGER NOT NULL, -- what is next: 0 public tests, 1 all tests, 2 the staff's review, 3 nothing
  queued_at INTEGER NOT NULL,
  tries INTEGER NOT NULL DEFAULT 0,
  retry_at INTEGER NOT NULL DEFAULT 0,
  error TEXT,
  suggestions TEXT NOT NULL DEFAULT '{}', -- JSON, by the mark's name
  grade TEXT, -- JSON
  UNIQUE (receipt, is_trial)
) STRICT;
CREATE INDEX unfinished ON gradings (stage) WHERE stage < 3;

CREATE TABLE results (
  grading INTEGER NOT NULL REFERENCES gradings ON DELETE CASCADE,
  view TEXT NOT NULL, -- public, released or staff
  score REAL NOT NULL,
  max_score REAL NOT NULL,
  passes_all INTEGER NOT NULL,
  html TEXT NOT NULL,
  PRIMARY KEY (grading, view)
) STRICT;
