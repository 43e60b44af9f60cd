BEGIN TRANSACTION;
CREATE TABLE agenda (
	repository INTEGER NOT NULL, 
	head TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	urgency INTEGER NOT NULL, 
	PRIMARY KEY (repository, head), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0006');
CREATE TABLE attempt_files (
	repository INTEGER NOT NULL, 
	attempt TEXT NOT NULL, 
	path_key TEXT NOT NULL, 
	path TEXT NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (repository, attempt, path_key), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
CREATE TABLE failures (
	number INTEGER NOT NULL, 
	repository INTEGER NOT NULL, 
	run INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	test TEXT NOT NULL, 
	function TEXT NOT NULL, 
	file TEXT, 
	blob TEXT, 
	line INTEGER, 
	type TEXT NOT NULL, 
	message TEXT NOT NULL, 
	text TEXT NOT NULL, 
	retried BOOLEAN NOT NULL, 
	ambiguous BOOLEAN NOT NULL, 
	masking INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	location TEXT NOT NULL, 
	headline TEXT NOT NULL, 
	has_text BOOLEAN NOT NULL, 
	open_in TEXT, 
	went_away INTEGER, 
	base TEXT, 
	telling BOOLEAN NOT NULL, assertion TEXT DEFAULT '' NOT NULL, wording TEXT DEFAULT '' NOT NULL, 
	PRIMARY KEY (number), 
	FOREIGN KEY(repository) REFERENCES repositories (id), 
	FOREIGN KEY(run) REFERENCES runs (id), 
	FOREIGN KEY(went_away) REFERENCES runs (id)
);
INSERT INTO "failures" VALUES(1,5000000001,2,'ab0854c58430','tests/test_cart.py::test_total','tests/test_cart.py::test_total','tests/test_cart.py','b5c1deb5ab068ba2e297405b312820940cff948b',2,'','AssertionError: assert 41 == 42','    def test_total():
>       check()
E       AssertionError: assert 41 == 42

tests/test_cart.py:2: AssertionError',0,0,3,'addce3c958130c57','AssertionError in test_total','AssertionError: assert 41 == 42',1,NULL,NULL,NULL,1,'1a72efb7d7b756a6:2:d4735e3a','46bfa7230057bd88');
CREATE TABLE holdings (
	repository INTEGER NOT NULL, 
	object TEXT NOT NULL, 
	pull INTEGER NOT NULL, 
	PRIMARY KEY (repository, object, pull), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
INSERT INTO "holdings" VALUES(5000000001,'b917fd449d40c6ec8225bd3869421c045a73c3de',1);
INSERT INTO "holdings" VALUES(5000000001,'c654d5c53074ecee5139850bcbc39f46e1c6b7ca',1);
CREATE TABLE inventories (
	repository INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	tests BLOB NOT NULL, 
	PRIMARY KEY (repository, digest), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
INSERT INTO "inventories" VALUES(5000000001,'6f2994dc0b11d8cc64afb96c304b397a',X'789C8B562A492D2E29D60791F1C98945257A05955656605E6A6E4149A5928E026E1525F92589394AB100713C198A');
INSERT INTO "inventories" VALUES(5000000001,'4f53cda18c2baa0c0354bb5f9a3ecbe5',X'789C8B8E0500011500B9');
CREATE TABLE issuer_keys (
	issuer TEXT NOT NULL, 
	key_set TEXT NOT NULL, 
	PRIMARY KEY (issuer)
);
INSERT INTO "issuer_keys" VALUES('http://127.0.0.1:35015/_services/token','{"keys": [{"kty": "RSA", "key_ops": ["verify"], "n": "uXLl8o63K4hLv81F0Ek1n3BrUWsb4fW-nR55aHTwVWno4z_qtTZJ8MefIHLTsNVCVX2xxfak8x5ylT_h9TW0Y8hh5BaTkSABMhm0bOOgnOcb9-T6y7_o9_PDGmsP5uKngR85YtCHXJrFgZLJJTnmwCOzaV1SUHhti-F9roeL6LWXyvKrsI2U5LVyxXF6aGkbcwI7OelegSsmJeki4siV9CPfL_s0h83kSREQuwjjT3H2muBd_9Y8DlQOjMA71HrnwLtm0EL3JK1YHw9g7rek-oCud1iNc_pNv8SjZlZCI55L7qNTJpcPcg6hTAWIfOePgcSfLii582ifBa_XxPYWpw", "e": "AQAB", "kid": "stand-in", "alg": "RS256", "use": "sig"}]}');
CREATE TABLE job_tests (
	repository INTEGER NOT NULL, 
	function TEXT NOT NULL, 
	job TEXT NOT NULL, 
	PRIMARY KEY (repository, function, job), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
CREATE TABLE jobs (
	repository INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	purpose TEXT NOT NULL, 
	state TEXT NOT NULL, 
	pull INTEGER, 
	requested_at BIGINT NOT NULL, 
	telling BOOLEAN NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (repository, id), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
CREATE TABLE last_failures (
	repository INTEGER NOT NULL, 
	function TEXT NOT NULL, 
	test_key TEXT NOT NULL, 
	suite_key TEXT NOT NULL, 
	suite TEXT NOT NULL, 
	test TEXT NOT NULL, 
	failure INTEGER NOT NULL, 
	PRIMARY KEY (repository, function, test_key, suite_key), 
	FOREIGN KEY(repository) REFERENCES repositories (id), 
	FOREIGN KEY(failure) REFERENCES failures (number)
);
INSERT INTO "last_failures" VALUES(5000000001,'tests/test_cart.py::test_total','tests/test_cart.py::test_total','tests','tests','tests/test_cart.py::test_total',1);
CREATE TABLE marks (
	name TEXT NOT NULL, 
	at BIGINT NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE passes (
	failure INTEGER NOT NULL, 
	source TEXT NOT NULL, 
	run INTEGER NOT NULL, 
	PRIMARY KEY (failure, source), 
	FOREIGN KEY(failure) REFERENCES failures (number), 
	FOREIGN KEY(run) REFERENCES runs (id)
);
INSERT INTO "passes" VALUES(1,'73b6e6b1c017a58d9ae6251eb9423ca8',1);
CREATE TABLE records (
	repository INTEGER NOT NULL, 
	shelf TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	tag TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (repository, shelf, "key"), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
INSERT INTO "records" VALUES(5000000001,'heads','e4a322cb776cedd42c646b69bc13d7bef8e0b35b','','{"commit":"e4a322cb776cedd42c646b69bc13d7bef8e0b35b","seen_at":"2027-01-04T09:00:01Z","branches":["main"],"attempts":[{"id":5000000006,"attempt":1,"workflow":".github/workflows/ci.yml","event":"push","head":"e4a322cb776cedd42c646b69bc13d7bef8e0b35b","branch":"main","fork":false,"conclusion":"failure","url":"https://github.test/team1/shop/actions/runs/5000000006","title":".github/workflows/ci.yml","waiting":false},{"id":5000000006,"attempt":2,"workflow":".github/workflows/ci.yml","event":"push","head":"e4a322cb776cedd42c646b69bc13d7bef8e0b35b","branch":"main","fork":false,"conclusion":"success","url":"https://github.test/team1/shop/actions/runs/5000000006","title":".github/workflows/ci.yml","waiting":false}],"attendance":[{"run":5000000006,"attempt":1,"jobs":[{"key":"test","name":"test","certain":true,"fate":"unknown"}],"held_since":null,"expired":false,"may_predate":false},{"run":5000000006,"attempt":2,"jobs":[{"key":"test","name":"test","certain":true,"fate":"unknown"}],"held_since":null,"expired":false,"may_predate":false}],"posted":{"id":5000000004,"completed":true,"text":"1759405e62ad3a54","gist":"a17816911929e45a","annotations":["16dfce7d9a1e758e"]},"writing":false,"unreadable":{},"collected":[{"run":{"id":5000000006,"attempt":1,"workflow":".github/workflows/ci.yml","event":"push","head":"e4a322cb776cedd42c646b69bc13d7bef8e0b35b","branch":"main","fork":false,"conclusion":"failure","url":"https://github.test/team1/shop/actions/runs/5000000006","title":".github/workflows/ci.yml","waiting":false},"settled":true,"unexplained":false,"jobs_read":[5000000007],"losses":[],"missed_since":null},{"run":{"id":5000000006,"attempt":2,"workflow":".github/workflows/ci.yml","event":"push","head":"e4a322cb776cedd42c646b69bc13d7bef8e0b35b","branch":"main","fork":false,"conclusion":"success","url":"https://github.test/team1/shop/actions/runs/5000000006","title":".github/workflows/ci.yml","waiting":false},"settled":true,"unexplained":false,"jobs_read":[],"losses":[],"missed_since":null}],"from_forks":[0,0,0],"dequeued":false,"begun":0}');
INSERT INTO "records" VALUES(5000000001,'tips','main','','{"branch":"main","commit":"e4a322cb776cedd42c646b69bc13d7bef8e0b35b","before":null,"moved_at":"2027-01-04T09:00:01Z","claims":[],"merged":[],"standing":"bd11492a1ab33568","evidence":"7d4406d03e7d5119"}');
INSERT INTO "records" VALUES(5000000001,'calendar','','','{"tended_on":"2027-01-04","adopted":false,"summoned":false,"adoption":null}');
INSERT INTO "records" VALUES(5000000001,'habits','.github/workflows/ci.yml push','','{"workflow":".github/workflows/ci.yml","event":"push","reported":[[5000000006,true]],"jobs":{}}');
INSERT INTO "records" VALUES(5000000001,'pulls','1','open b917fd449d40c6ec8225bd3869421c045a73c3de','{"pull":{"number":1,"state":"open","head":"b917fd449d40c6ec8225bd3869421c045a73c3de","branch":"change-1","target":"main","fork":false,"author":"author","author_is_bot":false,"ours":false,"body":"","auto_merge":false,"updated_at":"2027-01-04T09:00:04Z"},"start":"e4a322cb776cedd42c646b69bc13d7bef8e0b35b","paths":["README.md"],"claims":[],"authors":["author"],"pushes":{"b917fd449d40c6ec8225bd3869421c045a73c3de":"2027-01-04T09:00:04Z"},"approvals":[],"override":null,"earlier_overrides":[],"moves":[],"deleted_tests":[],"has_stake":false}');
INSERT INTO "records" VALUES(5000000001,'heads','b917fd449d40c6ec8225bd3869421c045a73c3de','','{"commit":"b917fd449d40c6ec8225bd3869421c045a73c3de","seen_at":"2027-01-04T09:00:05Z","branches":[],"attempts":[{"id":5000000012,"attempt":1,"workflow":".github/workflows/ci.yml","event":"pull_request","head":"b917fd449d40c6ec8225bd3869421c045a73c3de","branch":"change-1","fork":false,"conclusion":"success","url":"https://github.test/team1/shop/actions/runs/5000000012","title":".github/workflows/ci.yml","waiting":false}],"attendance":[{"run":5000000012,"attempt":1,"jobs":[{"key":"test","name":"test","certain":true,"fate":"skipped"}],"held_since":null,"expired":false,"may_predate":false}],"posted":{"id":5000000010,"completed":true,"text":"456dec546707c608","gist":"ac7654e86dc1b216","annotations":["16dfce7d9a1e758e"]},"writing":false,"unreadable":{},"collected":[{"run":{"id":5000000012,"attempt":1,"workflow":".github/workflows/ci.yml","event":"pull_request","head":"b917fd449d40c6ec8225bd3869421c045a73c3de","branch":"change-1","fork":false,"conclusion":"success","url":"https://github.test/team1/shop/actions/runs/5000000012","title":".github/workflows/ci.yml","waiting":false},"settled":true,"unexplained":false,"jobs_read":[],"losses":[],"missed_since":null}],"from_forks":[0,0,0],"dequeued":false,"begun":0}');
CREATE TABLE repositories (
	id INTEGER NOT NULL, 
	installation BIGINT NOT NULL, 
	name TEXT NOT NULL, 
	default_branch TEXT NOT NULL, 
	url TEXT NOT NULL, 
	private BOOLEAN NOT NULL, 
	installed BOOLEAN NOT NULL, archived BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "repositories" VALUES(5000000001,5000000003,'team1/shop','main','https://github.test/team1/shop',0,1,0);
CREATE TABLE runs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	repository INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	head TEXT NOT NULL, 
	tree TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	suite TEXT NOT NULL, 
	suite_key TEXT NOT NULL, 
	variant TEXT NOT NULL, 
	inventory TEXT NOT NULL, 
	skipped TEXT NOT NULL, 
	facts TEXT NOT NULL, reports TEXT, 
	FOREIGN KEY(repository) REFERENCES repositories (id), 
	CONSTRAINT runs_once UNIQUE (repository, "key")
);
INSERT INTO "runs" VALUES(1,5000000001,'f9e6b7d4de89f5ac558f4fd1aab76860f4dec29b8af46aed060d1d9eab3e6051','e4a322cb776cedd42c646b69bc13d7bef8e0b35b','a9515b91bdce293efc9ab2b412e7263d78066c35','branch main','tests','tests','linux','6f2994dc0b11d8cc64afb96c304b397a','4f53cda18c2baa0c0354bb5f9a3ecbe5','{"id":1,"commit":"e4a322cb776cedd42c646b69bc13d7bef8e0b35b","tree":"a9515b91bdce293efc9ab2b412e7263d78066c35","suite":"tests","variant":"linux","shard":"","origin":{"head":"e4a322cb776cedd42c646b69bc13d7bef8e0b35b","base":null,"branch":"main","pull":null,"target":null},"ci":{"run":"5000000006","attempt":2,"job":"","workflow":".github/workflows/ci.yml","url":"https://github.test/team1/shop/actions/runs/5000000006/attempts/2"},"fork":false,"ran_at":"2027-01-04T09:00:02Z","exit_code":0,"executed":2,"failed":0,"listed":0,"instance":"","whole":true,"forgiven":false,"problems":[],"possible_retries":[],"properties":[]}','1d3045992c00');
INSERT INTO "runs" VALUES(2,5000000001,'2fcc2561140b03b648c9c129c04cdfac5af0cc6ca33159a277d7b8858ae7bccf','e4a322cb776cedd42c646b69bc13d7bef8e0b35b','a9515b91bdce293efc9ab2b412e7263d78066c35','branch main','tests','tests','linux','6f2994dc0b11d8cc64afb96c304b397a','4f53cda18c2baa0c0354bb5f9a3ecbe5','{"id":2,"commit":"e4a322cb776cedd42c646b69bc13d7bef8e0b35b","tree":"a9515b91bdce293efc9ab2b412e7263d78066c35","suite":"tests","variant":"linux","shard":"","origin":{"head":"e4a322cb776cedd42c646b69bc13d7bef8e0b35b","base":null,"branch":"main","pull":null,"target":null},"ci":{"run":"5000000006","attempt":1,"job":"","workflow":".github/workflows/ci.yml","url":"https://github.test/team1/shop/actions/runs/5000000006/attempts/1"},"fork":false,"ran_at":"2027-01-04T09:00:02Z","exit_code":1,"executed":2,"failed":1,"listed":0,"instance":"","whole":true,"forgiven":false,"problems":[],"possible_retries":[],"properties":[]}','31d694072685');
CREATE TABLE setbacks (
	repository BIGINT NOT NULL, 
	about TEXT NOT NULL, 
	why TEXT NOT NULL, 
	event_at BIGINT, 
	value TEXT NOT NULL, 
	PRIMARY KEY (repository, about)
);
INSERT INTO "setbacks" VALUES(5000000001,'event a085b513f0498d8a','lag',1799053208,'{"about":"event a085b513f0498d8a","why":"lag","cause":"workflow run 5000000006 lists too few results among its artifacts","since":"2027-01-04T09:00:03Z","retry_at":"2027-01-04T09:00:08Z","event":{"repository":5000000001,"installation":5000000003,"kind":"workflow","run":5000000006,"attempt":1,"head":"e4a322cb776cedd42c646b69bc13d7bef8e0b35b","dispatched":false,"completed":true}}');
INSERT INTO "setbacks" VALUES(5000000001,'event befc2822fce917f2','lag',1799053214,'{"about":"event befc2822fce917f2","why":"lag","cause":"pull request 1 is older than its webhook","since":"2027-01-04T09:00:09Z","retry_at":"2027-01-04T09:00:14Z","event":{"repository":5000000001,"installation":5000000003,"kind":"pull","number":1,"head":"ff21dbc0dd70b3f84403bae826a33dbdb9a16fea","at":"2027-01-04T09:00:08Z","updated_at":"2027-01-04T09:00:08Z","shown":"d5367a2d267ec7bf","review":null,"dismissed":false}}');
CREATE TABLE suspect_changes (
	number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	repository INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	value TEXT NOT NULL, 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
INSERT INTO "suspect_changes" VALUES(1,5000000001,1799053203,'{"lane":"branch main","identity":["tests","tests/test_cart.py::test_total"],"at":"2027-01-04T09:00:03Z","commit":"e4a322cb776cedd42c646b69bc13d7bef8e0b35b","before":null,"after":{"state":"red","owner":null,"expires_on":null},"moved_from":null,"reasons":[]}');
CREATE TABLE suspects (
	repository INTEGER NOT NULL, 
	lane_key TEXT NOT NULL, 
	suite_key TEXT NOT NULL, 
	test_key TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	suite TEXT NOT NULL, 
	test TEXT NOT NULL, 
	state TEXT NOT NULL, 
	owner TEXT, 
	expires_on TEXT, 
	since BIGINT NOT NULL, 
	PRIMARY KEY (repository, lane_key, suite_key, test_key), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
INSERT INTO "suspects" VALUES(5000000001,'branch main','tests','tests/test_cart.py::test_total','branch main','tests','tests/test_cart.py::test_total','red',NULL,NULL,1799053203);
CREATE TABLE tallies (
	repository INTEGER NOT NULL, 
	suite_key TEXT NOT NULL, 
	test_key TEXT NOT NULL, 
	suite TEXT NOT NULL, 
	test TEXT NOT NULL, 
	runs INTEGER NOT NULL, 
	failed INTEGER NOT NULL, 
	PRIMARY KEY (repository, suite_key, test_key), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
INSERT INTO "tallies" VALUES(5000000001,'tests','tests/test_cart.py::test_total','tests','tests/test_cart.py::test_total',2,1);
CREATE TABLE tokens (
	digest TEXT NOT NULL, 
	repository INTEGER NOT NULL, 
	label TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (digest), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
CREATE INDEX holdings_by_pull ON holdings (repository, pull);
CREATE INDEX records_by_tag ON records (repository, shelf, tag);
CREATE INDEX runs_by_head ON runs (repository, head);
CREATE INDEX runs_by_lane ON runs (repository, lane, id);
CREATE INDEX runs_by_suite ON runs (repository, suite_key, id);
CREATE INDEX runs_by_tree ON runs (repository, tree);
CREATE INDEX failures_by_departure ON failures (went_away);
CREATE INDEX failures_by_function ON failures (repository, function, telling);
CREATE INDEX failures_by_masking ON failures (masking);
CREATE INDEX failures_by_run ON failures (run);
CREATE INDEX failures_still_open ON failures (repository, open_in);
CREATE INDEX passes_by_run ON passes (run);
CREATE INDEX jobs_by_state ON jobs (repository, state);
CREATE INDEX jobs_telling ON jobs (repository, telling);
CREATE INDEX jobs_by_time ON jobs (repository, kind, purpose, requested_at);
CREATE INDEX suspect_changes_by_repository ON suspect_changes (repository, number);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',2);
INSERT INTO "sqlite_sequence" VALUES('suspect_changes',1);
COMMIT;
