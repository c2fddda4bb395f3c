-- A written report with source code in it was probably meant as a submission, so the pages warn.
ALTER TABLE uploads ADD COLUMN is_source_as_report INTEGER NOT NULL DEFAULT 0;
UPDATE uploads SET is_source_as_report = 1 WHERE source_path ISNULL AND file_name LIKE '%.rs';

-- Declined partner requests. The student who asked sees the answer until they ask someone else.
CREATE TABLE declined_requests (
  assignment TEXT NOT NULL,
  account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
  declined_by INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
  PRIMARY KEY (assignment, account)
) STRICT;
