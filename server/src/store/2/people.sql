-- Nobody can sign in to a closed account. A dropped student is left out of statistics and exports.
ALTER TABLE accounts ADD COLUMN is_closed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN is_dropped INTEGER NOT NULL DEFAULT 0;

-- Who changed which mark, extension or account. Names are copied, so a row outlives its accounts.
CREATE TABLE changes (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  made_at INTEGER NOT NULL,
  author TEXT NOT NULL,
  account INTEGER NOT NULL,
  account_name TEXT NOT NULL,
  assignment TEXT, -- NULL for a change to the account itself
  what TEXT NOT NULL,
  old TEXT NOT NULL,
  new TEXT NOT NULL
) STRICT;
CREATE INDEX changes_of ON changes (account, assignment);

-- The student whose page each marker opened last.
CREATE TABLE claims (
  assignment TEXT NOT NULL,
  marker INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
  student INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
  opened_at INTEGER NOT NULL,
  PRIMARY KEY (assignment, marker)
) STRICT;

-- The written report that counted when the student's marks were given, if there was one.
CREATE TABLE marked_reports (
  assignment TEXT NOT NULL,
  account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
  sha256 TEXT NOT NULL,
  PRIMARY KEY (assignment, account)
) STRICT;
-- Schema version 1 didn't record this, so assume that its marks are for the newest written report.
INSERT OR REPLACE INTO marked_reports
  SELECT assignment, account, sha256 FROM uploads JOIN entries USING (assignment, account)
  WHERE source_path IS NULL AND NOT is_set_aside AND marks != '{}' ORDER BY received_at, receipt;

-- The forms that have issued passwords, so that sending one again changes nothing.
CREATE TABLE password_forms (
  session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  digest TEXT NOT NULL,
  salt TEXT NOT NULL,
  summary TEXT NOT NULL,
  holders TEXT NOT NULL, -- JSON: each account, with a digest of the password hash that it got
  PRIMARY KEY (session, digest)
) STRICT;

