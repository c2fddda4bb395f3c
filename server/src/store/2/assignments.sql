
-- Every version of an assignment that staff have accepted, and at most one that they are
-- previewing. The server uses the accepted version with the highest id.
CREATE TABLE versions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  assignment TEXT NOT NULL,
  digest TEXT NOT NULL, -- of its files
  regrades INTEGER NOT NULL DEFAULT 0, -- whether its preview grades every submission again
  accepted_at INTEGER -- NULL in a preview
) STRICT;
CREATE INDEX versions_of ON versions (assignment);
CREATE UNIQUE INDEX one_preview ON versions (assignment) WHERE accepted_at ISNULL;

CREATE TABLE files (sha256 TEXT PRIMARY KEY, content BLOB NOT NULL) STRICT;

CREATE TABLE version_files (
  version INTEGER NOT NULL REFERENCES versions ON DELETE CASCADE,
  path TEXT NOT NULL,
  sha256 TEXT NOT NULL REFERENCES files,
  PRIMARY KEY (version, path)
) STRICT;

-- Trials from before this migration belong to no version. Deleting them loses no current grade.
DELETE FROM gradings WHERE is_trial;

ALTER TABLE gradings ADD COLUMN is_slow INTEGER NOT NULL DEFAULT 0; -- its public tests were given up once
ALTER TABLE gradings ADD COLUMN lane INTEGER NOT NULL DEFAULT 1; -- 0 quick, 1 background, 2 slow
ALTER TABLE gradings ADD COLUMN place INTEGER; -- in the queue, lowest first; NULL if it isn't waiting
UPDATE gradings SET place = queued_at WHERE stage < 3;
CREATE INDEX queue ON gradings (lane, place, receipt DESC) WHERE place NOTNULL;
