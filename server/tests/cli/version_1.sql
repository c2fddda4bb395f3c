-- A dump of a database that the server wrote in version 1 of its format. It never changes.
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
INSERT INTO accounts VALUES(1,'s1','','[]',0,'$argon2id$v=19$m=19456,t=2,p=1$EltcG969Z6dAfmfk1wiWXg$Y88pHAsNypJ6hw7bdEwdTuHwoUL7c8O0iINuVAUhkU4',1,1798212909180);
INSERT INTO accounts VALUES(2,'s2','','[]',0,'$argon2id$v=19$m=19456,t=2,p=1$zap2nQV0gQ0hFsLWnx2gWQ$J+7z/nB1VWeFijQeqy5dbALLV9dbdeYXu1mufj0vqKY',0,0);
INSERT INTO accounts VALUES(3,'s3','','[]',0,'$argon2id$v=19$m=19456,t=2,p=1$ae9j/N9NTUSxGchafe0PtQ$QKBB7rlQBmTFsxQXFq3K/SqSwE+5sXNev//ufRC2F18',0,0);
INSERT INTO accounts VALUES(4,'staff','','[]',1,'$argon2id$v=19$m=19456,t=2,p=1$MRD8aRaZaGSnW9FiSlbYog$/YBevSI3PrI++5rwdk7HZHRb6A1SDRFs9St8YXCniog',1,0);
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
INSERT INTO assignments VALUES('sums',0,NULL);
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
INSERT INTO entries VALUES('sums',2,1,NULL,NULL,'','{}',NULL);
INSERT INTO entries VALUES('sums',1,2,NULL,1.0,'an appeal','{"works":3,"written":2.5}','c4795457291e5d30574867dc5c3cde1749d82919f34da07b258647875a340b54');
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
INSERT INTO uploads VALUES(1,'sums',1,1798212906373,'a.rs',164,'688c151a9da780e13017174264ff7890010eac77eca6b820a6977cad34b65c35','a.rs','c4795457291e5d30574867dc5c3cde1749d82919f34da07b258647875a340b54',1798212906508,0);
INSERT INTO uploads VALUES(2,'sums',1,1798212906431,'r.pdf',4,'315d429b7714cedb6ad04ac31240145257692630457f3c88253c5beceac76027',NULL,NULL,NULL,0);
CREATE TABLE contents (
  receipt INTEGER PRIMARY KEY REFERENCES uploads,
  source TEXT,
  content BLOB NOT NULL
) STRICT;
INSERT INTO contents VALUES(1,replace('pub fn double(n: i32) -> i32 { n * 2 % 1000 }\npub fn negate(n: i32) -> i32 { -n }\n','\n',char(10)),X'70756220666e20646f75626c65286e3a2069333229202d3e20693332207b206e202a203220252031303030207d0a70756220666e206e6567617465286e3a2069333229202d3e20693332207b202d6e207d0a');
INSERT INTO contents VALUES(2,NULL,X'25504446');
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
INSERT INTO gradings VALUES(1,1,0,3,1798212906375,0,0,NULL,'{"works":{"points":2,"evidence":["the tests give 4 of 10"]},"written":{"points":null,"evidence":[]}}','{"edition":"5c242921bafae73ad51560268a522c7b73b9d42486ff33cfc2c92ac3a8bd6867","score":4,"max_score":10,"required_score":4,"tests":[{"name":"small/double","verdict":"passed","score":2},{"name":"small/negate","verdict":"passed","score":2},{"name":"more/large numbers","verdict":"failed","score":0}],"wrong_answers":[]}');
CREATE TABLE results (
  grading INTEGER NOT NULL REFERENCES gradings ON DELETE CASCADE,
  view TEXT NOT NULL, -- public, released or staff
  score REAL NOT NULL,
  max_score REAL NOT NULL,
  passes_all INTEGER NOT NULL,
  html TEXT NOT NULL,
  PRIMARY KEY (grading, view)
) STRICT;
INSERT INTO results VALUES(1,'public',4.0,4.0,1,replace('<p class="figure">4<small>/4</small></p>\n<pre><span class="bold">Sums</span>: sums.rs\n\n  <span class="label">✓ pass    </span><span class="good">double, negate</span>\n\n<span class="good bold">Score: 4/4</span>\nThe secret tests, not run here, hold 6 more points.\n</pre>\n<h2>Tests</h2>\n<div class="scroll"><table>\n<tr><th>Test</th><th>Function</th><th>Result</th><th class="number">Points</th></tr>\n<tr><td>small/double</td><td><code>double</code></td><td class="good">passed</td><td class="number">2/2</td></tr>\n<tr><td>small/negate</td><td><code>negate</code></td><td class="good">passed</td><td class="number">2/2</td></tr>\n</table></div>\n<footer>Source c4795457291e · tests 71f6c657a4f5 · rustc 1.95.0 (59807616e 2026-04-14)</footer>\n','\n',char(10)));
INSERT INTO results VALUES(1,'released',4.0,10.0,0,replace('<p class="figure">4<small>/10</small></p>\n<pre><span class="bold">Sums</span>: sums.rs\n\n  <span class="label">✓ pass    </span><span class="good">negate</span>\n  <span class="label">✗ fail    </span><span class="bad">double</span>  2/8  fails 1 secret test\n\n<span class="bold">Score: 4/10</span><span class="dim">  (public 4 of 4, secret 0 of 6)</span>\n<span class="note">Only secret tests fail. Their cases are hidden, but their names say where to</span>\n<span class="note">look:</span>\n  more/large numbers\n</pre>\n<h2>Tests</h2>\n<div class="scroll"><table>\n<tr><th>Test</th><th>Function</th><th>Result</th><th class="number">Points</th></tr>\n<tr><td>small/double</td><td><code>double</code></td><td class="good">passed</td><td class="number">2/2</td></tr>\n<tr><td>small/negate</td><td><code>negate</code></td><td class="good">passed</td><td class="number">2/2</td></tr>\n<tr><td>more/large numbers <span class="dim">secret</span></td><td><code>double</code></td><td class="bad">failed</td><td class="number">0/6</td></tr>\n</table></div>\n<footer>Source c4795457291e · tests 71f6c657a4f5 · rustc 1.95.0 (59807616e 2026-04-14)</footer>\n','\n',char(10)));
INSERT INTO results VALUES(1,'staff',4.0,10.0,0,replace('<p class="figure">4<small>/10</small></p>\n<pre><span class="bold">Sums</span>: sums.rs\n\n<span class="bad bold">✗ </span><span class="bold">double: </span><span class="bad bold">wrong answer</span><span class="dim">  (test more/large numbers)</span>\n  <span class="label">call      </span>double(70707)\n  <span class="label">expected  </span><span class="good bold differs">141414</span>\n  <span class="label">actual    </span><span class="bad bold differs">414</span>\n\n  <span class="label">✓ pass    </span><span class="good">negate</span>\n  <span class="label">✗ fail    </span><span class="bad">double</span>  2/8  wrong answer\n\n<span class="bold">Score: 4/10</span><span class="dim">  (public 4 of 4, secret 0 of 6)</span>\n</pre>\n<h2>Tests</h2>\n<div class="scroll"><table>\n<tr><th>Test</th><th>Function</th><th>Result</th><th class="number">Points</th></tr>\n<tr><td>small/double</td><td><code>double</code></td><td class="good">passed</td><td class="number">2/2</td></tr>\n<tr><td>small/negate</td><td><code>negate</code></td><td class="good">passed</td><td class="number">2/2</td></tr>\n<tr><td>more/large numbers <span class="dim">secret</span></td><td><code>double</code></td><td class="bad">wrong answer</td><td class="number">0/6</td></tr>\n</table></div>\n<footer>Source c4795457291e · tests 71f6c657a4f5 · rustc 1.95.0 (59807616e 2026-04-14)</footer>\n','\n',char(10)));
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('accounts',4);
INSERT INTO sqlite_sequence VALUES('uploads',2);
INSERT INTO sqlite_sequence VALUES('gradings',1);
CREATE INDEX uploads_of ON uploads (account, assignment);
CREATE INDEX unfinished ON gradings (stage) WHERE stage < 3;
COMMIT;
