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
INSERT INTO "alembic_version" VALUES('0008');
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
	telling BOOLEAN NOT NULL, assertion TEXT DEFAULT '' NOT NULL, wording TEXT DEFAULT '' NOT NULL, revision BIGINT, 
	PRIMARY KEY (number), 
	FOREIGN KEY(repository) REFERENCES repositories (id), 
	FOREIGN KEY(run) REFERENCES runs (id), 
	FOREIGN KEY(went_away) REFERENCES runs (id)
);
INSERT INTO "failures" VALUES(1,5000000001,1,'ff3866ed1778','tests/test_cart.py::test_total','tests/test_cart.py::test_total','tests/test_cart.py','b5c1deb5ab068ba2e297405b312820940cff948b',2,'','AssertionError: assert 41 == 42','    def test_total():
>       check()
E       AssertionError: assert 41 == 42

tests/test_cart.py:2: AssertionError',0,0,3,'addce3c958130c57','AssertionError in test_total','AssertionError: assert 41 == 42',1,NULL,NULL,NULL,1,'1a72efb7d7b756a6:2:d4735e3a','46bfa7230057bd88',NULL);
INSERT INTO "failures" VALUES(2,5000000001,4,'efbab3ee4905','tests/test_cart.py::test_empty','tests/test_cart.py::test_empty','tests/test_cart.py',NULL,2,'','AssertionError: assert 41 == 42','    def test_empty():
>       check()
E       AssertionError: assert 41 == 42

tests/test_cart.py:2: AssertionError',1,0,3,'addce3c958130c57','AssertionError in test_empty','AssertionError: assert 41 == 42',1,NULL,NULL,NULL,1,'1a72efb7d7b756a6:2:d4735e3a','46bfa7230057bd88',1);
CREATE TABLE former_names (
	name TEXT NOT NULL, 
	repository INTEGER NOT NULL, 
	PRIMARY KEY (name), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
INSERT INTO "former_names" VALUES('team1/shop',5000000001);
CREATE TABLE holdings (
	repository INTEGER NOT NULL, 
	object TEXT NOT NULL, 
	pull INTEGER NOT NULL, 
	PRIMARY KEY (repository, object, pull), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
INSERT INTO "holdings" VALUES(5000000001,'64a18b8ba1004dc157d7a477bca7f3a7d48d4d67',3);
INSERT INTO "holdings" VALUES(5000000001,'7bc9dcaf06d011a94ca4b6c1488430951a8e4efe',3);
CREATE TABLE inventories (
	repository INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	tests BLOB NOT NULL, 
	PRIMARY KEY (repository, digest), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
INSERT INTO "inventories" VALUES(5000000001,'6f2994dc0b11d8cc64afb96c304b397a',X'789C8B562A492D2E29D60791F1C98945257A05955656605E6A6E4149A5928E026E1525F92589394AB100713C198A');
INSERT INTO "inventories" VALUES(5000000001,'4f53cda18c2baa0c0354bb5f9a3ecbe5',X'789C8B8E0500011500B9');
INSERT INTO "inventories" VALUES(5000000001,'f09cf8238284a31d5a6d2ad1412f6d3c',X'789C8B562A492D2E29D60791F1C98945257A05955656605E6A6E4149A5522C00E2C10D01');
CREATE TABLE issuer_keys (
	issuer TEXT NOT NULL, 
	key_set TEXT NOT NULL, 
	PRIMARY KEY (issuer)
);
INSERT INTO "issuer_keys" VALUES('http://127.0.0.1:38355/_services/token','{"keys": [{"kty": "RSA", "key_ops": ["verify"], "n": "z11xGtOYky0k34W1K_rjvuNPghc0OYReWtNECRr9Cohe4QhJhYJyovGUSflM3DsOOohsj1HG5-zjoYULwkc9fDaARomkdNoBVBJXBI6AwTNoj1K3dotP8Y-myMRvgmK0cRz4n4JZypcxeCllP3unKfRXkt82WUtlOvW1gGAl4xVQKZktM1JnMalChSUpzBpcYSqUus7XZSTlMZz150zQHbyVhCJAgjryBfvPsRFmrfQm5ApmCbQh9fprmp-Q9NdibQPccqT4wiJaRv8PD2oDOcd-S-PrHNEm_e8HcuR1Y3IGSQA9CXLI7FKa5Ffp-A37uZeZvl0V68iOX-51L2iMCQ", "e": "AQAB", "kid": "stand-in", "alg": "RS256", "use": "sig"}]}');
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
INSERT INTO "last_failures" VALUES(5000000001,'tests/test_cart.py::test_empty','tests/test_cart.py::test_empty','tests','tests','tests/test_cart.py::test_empty',2);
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
INSERT INTO "passes" VALUES(1,'b72a8ecedcef71946295eba120a84158',2);
INSERT INTO "passes" VALUES(2,'8b2f50d8685c275130bbf789907f3a44',4);
CREATE TABLE records (
	repository INTEGER NOT NULL, 
	shelf TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	tag TEXT NOT NULL, 
	value TEXT NOT NULL, 
	PRIMARY KEY (repository, shelf, "key"), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
INSERT INTO "records" VALUES(5000000001,'heads','07534a4483cddb815aea5942ff2f790eac134876','','{"commit":"07534a4483cddb815aea5942ff2f790eac134876","seen_at":"2027-01-04T09:00:01Z","branches":["main"],"attempts":[{"id":5000000006,"attempt":1,"workflow":".github/workflows/ci.yml","event":"push","head":"07534a4483cddb815aea5942ff2f790eac134876","branch":"main","fork":false,"conclusion":"failure","url":"https://github.test/team1/store/actions/runs/5000000006","title":".github/workflows/ci.yml","waiting":false},{"id":5000000006,"attempt":2,"workflow":".github/workflows/ci.yml","event":"push","head":"07534a4483cddb815aea5942ff2f790eac134876","branch":"main","fork":false,"conclusion":"success","url":"https://github.test/team1/store/actions/runs/5000000006","title":".github/workflows/ci.yml","waiting":false}],"attendance":[{"run":5000000006,"attempt":1,"jobs":[],"held_since":null,"expired":false,"may_predate":false},{"run":5000000006,"attempt":2,"jobs":[],"held_since":null,"expired":false,"may_predate":false}],"posted":{"id":5000000004,"completed":true,"text":"8c8d8821aea8c976","gist":"51ff65e464d2978e","annotations":["16dfce7d9a1e758e"]},"writing":false,"unreadable":{},"collected":[{"run":{"id":5000000006,"attempt":1,"workflow":".github/workflows/ci.yml","event":"push","head":"07534a4483cddb815aea5942ff2f790eac134876","branch":"main","fork":false,"conclusion":"failure","url":"https://github.test/team1/store/actions/runs/5000000006","title":".github/workflows/ci.yml","waiting":false},"settled":true,"unexplained":false,"jobs_read":[],"losses":[],"missed_since":null},{"run":{"id":5000000006,"attempt":2,"workflow":".github/workflows/ci.yml","event":"push","head":"07534a4483cddb815aea5942ff2f790eac134876","branch":"main","fork":false,"conclusion":"success","url":"https://github.test/team1/store/actions/runs/5000000006","title":".github/workflows/ci.yml","waiting":false},"settled":true,"unexplained":false,"jobs_read":[],"losses":[],"missed_since":null}],"from_forks":[0,0,0],"dequeued":false,"begun":0}');
INSERT INTO "records" VALUES(5000000001,'tips','main','','{"branch":"main","commit":"07534a4483cddb815aea5942ff2f790eac134876","before":null,"moved_at":"2027-01-04T09:00:01Z","claims":[],"merged":[],"standing":"2756d2943e65624a","evidence":"47ac399b9dfbe432"}');
INSERT INTO "records" VALUES(5000000001,'calendar','','','{"tended_on":"2027-01-04","adopted":false,"summoned":false,"adoption":null}');
INSERT INTO "records" VALUES(5000000001,'told','','','{"change":1,"week":"2027-01-04"}');
INSERT INTO "records" VALUES(5000000001,'habits','.github/workflows/ci.yml push','','{"workflow":".github/workflows/ci.yml","event":"push","reported":[[5000000006,true]],"jobs":{}}');
INSERT INTO "records" VALUES(5000000001,'notices','e495516de27740a6','','{"id":"e495516de27740a6","kind":"red","at":"2027-01-04T09:06:09Z","entries":[{"test":"tests/test_cart.py::test_total","owners":["@reviewer"],"expires_on":null,"failure":"AssertionError: assert 41 == 42"}],"pull":null,"awaited":[],"digest":null,"deliveries":{"510b4042981724b9":{"at":"2027-01-04T09:12:16Z","tries":2,"retry_at":"2027-01-04T09:14:16Z"}}}');
INSERT INTO "records" VALUES(5000000001,'red issues','1','','{"number":1,"tests":[["tests","tests/test_cart.py::test_total"]]}');
INSERT INTO "records" VALUES(5000000001,'paces','author','','{"login":"author","minute":"2027-01-04T09:06:00Z","comments":["5000000008"]}');
INSERT INTO "records" VALUES(5000000001,'terms','tests/test_cart.py::test_total','2','{"test_id":"tests/test_cart.py::test_total","live":false,"ended":false,"landed_on":null,"mark":0,"issue":2,"round":0,"shown":"","assigned":"","assignable":false}');
INSERT INTO "records" VALUES(5000000001,'proposals','flakewarden/lease-644f16b6fc','','{"branch":"flakewarden/lease-644f16b6fc","pull":3,"title":"Lease tests/test_cart.py::test_total","requesters":["author"],"tests":["tests/test_cart.py::test_total"],"adoption":false,"about":""}');
INSERT INTO "records" VALUES(5000000001,'pulls','3','open 7bc9dcaf06d011a94ca4b6c1488430951a8e4efe','{"pull":{"number":3,"state":"open","head":"7bc9dcaf06d011a94ca4b6c1488430951a8e4efe","branch":"flakewarden/lease-644f16b6fc","target":"main","fork":false,"author":"flakewarden[bot]","author_is_bot":true,"ours":true,"body":"Requested by author. The `flakewarden` check says whose approval this needs. Flakewarden keeps this pull request free of conflicts.\n\n**Lease** of tests/test_cart.py::test_total to @⁠reviewer, through 2027-01-18: the order of a set, #⁠2","auto_merge":false,"updated_at":"2027-01-04T09:06:11Z"},"start":"07534a4483cddb815aea5942ff2f790eac134876","paths":["ci/flake_leases.json"],"claims":[],"authors":["flakewarden[bot]"],"pushes":{"7bc9dcaf06d011a94ca4b6c1488430951a8e4efe":"2027-01-04T09:06:11Z"},"approvals":[],"override":null,"earlier_overrides":[],"moves":[],"deleted_tests":[],"has_stake":false}');
INSERT INTO "records" VALUES(5000000001,'answers','5000000008','','{"comment":"5000000008","sent":true}');
INSERT INTO "records" VALUES(5000000001,'heads','7bc9dcaf06d011a94ca4b6c1488430951a8e4efe','','{"commit":"7bc9dcaf06d011a94ca4b6c1488430951a8e4efe","seen_at":"2027-01-04T09:06:11Z","branches":[],"attempts":[{"id":5000000016,"attempt":1,"workflow":".github/workflows/ci.yml","event":"pull_request","head":"7bc9dcaf06d011a94ca4b6c1488430951a8e4efe","branch":"flakewarden/lease-644f16b6fc","fork":false,"conclusion":"success","url":"https://github.test/team1/store/actions/runs/5000000016","title":".github/workflows/ci.yml","waiting":false}],"attendance":[{"run":5000000016,"attempt":1,"jobs":[],"held_since":null,"expired":false,"may_predate":false}],"posted":{"id":5000000014,"completed":true,"text":"4987613c5b4f9b7f","gist":"29c8fb1c204521f6","annotations":["62801aa8a0192639"]},"writing":false,"unreadable":{},"collected":[{"run":{"id":5000000016,"attempt":1,"workflow":".github/workflows/ci.yml","event":"pull_request","head":"7bc9dcaf06d011a94ca4b6c1488430951a8e4efe","branch":"flakewarden/lease-644f16b6fc","fork":false,"conclusion":"success","url":"https://github.test/team1/store/actions/runs/5000000016","title":".github/workflows/ci.yml","waiting":false},"settled":true,"unexplained":false,"jobs_read":[],"losses":[],"missed_since":null}],"from_forks":[0,0,0],"dequeued":false,"begun":0}');
INSERT INTO "records" VALUES(5000000001,'news','approval 3','told approval','{"key":"approval 3","kind":"approval","at":"2027-01-04T09:06:11Z","entries":[{"test":"tests/test_cart.py::test_total","owners":["@reviewer"],"expires_on":null,"failure":""}],"pull":3,"awaited":["lease"],"involved":["author","flakewarden[bot]"],"look":"","told":true}');
INSERT INTO "records" VALUES(5000000001,'habits','.github/workflows/ci.yml pull_request','','{"workflow":".github/workflows/ci.yml","event":"pull_request","reported":[[5000000016,true]],"jobs":{}}');
INSERT INTO "records" VALUES(5000000001,'notice posts','f03d030022f9407e','','{"id":"f03d030022f9407e","at":"2027-01-04T09:12:15Z","body":"@reviewer: this pull request awaits approval for a lease, which concerns `tests/test_cart.py::test_total`. The `flakewarden` check says who can give it, with an approving review or `/flake approve`.","number":3,"title":"","tests":[],"opening":false,"closing":false}');
INSERT INTO "records" VALUES(5000000001,'answers','notice-f03d030022f9407e','','{"comment":"notice-f03d030022f9407e","sent":false}');
CREATE TABLE repositories (
	id INTEGER NOT NULL, 
	installation BIGINT NOT NULL, 
	name TEXT NOT NULL, 
	default_branch TEXT NOT NULL, 
	url TEXT NOT NULL, 
	private BOOLEAN NOT NULL, 
	installed BOOLEAN NOT NULL, archived BOOLEAN DEFAULT 0 NOT NULL, revision BIGINT DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "repositories" VALUES(5000000001,5000000003,'team1/store','main','https://github.test/team1/store',0,1,0,1);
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
	facts TEXT NOT NULL, reports TEXT, revision BIGINT, 
	FOREIGN KEY(repository) REFERENCES repositories (id), 
	CONSTRAINT runs_once UNIQUE (repository, "key")
);
INSERT INTO "runs" VALUES(1,5000000001,'fbd441506e076a33a0b7f3121ef6d6b7b14c3b86488f4d071bb57c8b471274ee','07534a4483cddb815aea5942ff2f790eac134876','e2fc064264e24bd100065f3920310e90643a2ca9','branch main','tests','tests','linux','6f2994dc0b11d8cc64afb96c304b397a','4f53cda18c2baa0c0354bb5f9a3ecbe5','{"id":1,"commit":"07534a4483cddb815aea5942ff2f790eac134876","tree":"e2fc064264e24bd100065f3920310e90643a2ca9","suite":"tests","variant":"linux","shard":"","origin":{"head":"07534a4483cddb815aea5942ff2f790eac134876","base":null,"branch":"main","pull":null,"target":null},"ci":{"run":"5000000006","attempt":1,"job":"","workflow":".github/workflows/ci.yml","url":"https://github.test/team1/store/actions/runs/5000000006/attempts/1"},"fork":false,"ran_at":"2027-01-04T09:00:04Z","seconds":90,"exit_code":1,"executed":2,"failed":1,"listed":0,"instance":"","whole":true,"forgiven":false,"problems":[],"possible_retries":[],"properties":[],"screening":null}','770785607dba',NULL);
INSERT INTO "runs" VALUES(2,5000000001,'79c5fdbc1beacb854f25876fe55cb232d7b12605c5822d6ad1d7f5ce3bc109c1','07534a4483cddb815aea5942ff2f790eac134876','e2fc064264e24bd100065f3920310e90643a2ca9','branch main','tests','tests','linux','6f2994dc0b11d8cc64afb96c304b397a','4f53cda18c2baa0c0354bb5f9a3ecbe5','{"id":2,"commit":"07534a4483cddb815aea5942ff2f790eac134876","tree":"e2fc064264e24bd100065f3920310e90643a2ca9","suite":"tests","variant":"linux","shard":"","origin":{"head":"07534a4483cddb815aea5942ff2f790eac134876","base":null,"branch":"main","pull":null,"target":null},"ci":{"run":"5000000006","attempt":2,"job":"","workflow":".github/workflows/ci.yml","url":"https://github.test/team1/store/actions/runs/5000000006/attempts/2"},"fork":false,"ran_at":"2027-01-04T09:00:06Z","seconds":90,"exit_code":0,"executed":2,"failed":0,"listed":0,"instance":"","whole":true,"forgiven":false,"problems":[],"possible_retries":[],"properties":[],"screening":null}','6f6e432c14ee',NULL);
INSERT INTO "runs" VALUES(3,5000000001,'d74db4bd02c181e5c2ac328c989862aec24c3ebcfe59038eec8e12d1b9ee3ed2','7bc9dcaf06d011a94ca4b6c1488430951a8e4efe','64a18b8ba1004dc157d7a477bca7f3a7d48d4d67','pull 3','tests','tests','linux','6f2994dc0b11d8cc64afb96c304b397a','4f53cda18c2baa0c0354bb5f9a3ecbe5','{"id":3,"commit":"88fe426c7a449a79ffacb8cc1448ba696f4530e4","tree":"64a18b8ba1004dc157d7a477bca7f3a7d48d4d67","suite":"tests","variant":"linux","shard":"","origin":{"head":"7bc9dcaf06d011a94ca4b6c1488430951a8e4efe","base":"07534a4483cddb815aea5942ff2f790eac134876","branch":null,"pull":3,"target":"main"},"ci":{"run":"5000000016","attempt":1,"job":"","workflow":".github/workflows/ci.yml","url":"https://github.test/team1/store/actions/runs/5000000016/attempts/1"},"fork":false,"ran_at":"2027-01-04T09:06:12Z","seconds":0,"exit_code":0,"executed":2,"failed":0,"listed":0,"instance":"","whole":true,"forgiven":false,"problems":[],"possible_retries":[],"properties":[],"screening":null}','80ce0227bca8',NULL);
INSERT INTO "runs" VALUES(4,5000000001,'d1ab268ff3ee693f885ae5573d53911cba3a14a9926f3a466299b02b24352001','aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa','aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa','branch main','tests','tests','linux','f09cf8238284a31d5a6d2ad1412f6d3c','4f53cda18c2baa0c0354bb5f9a3ecbe5','{"id":0,"commit":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","tree":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","suite":"tests","variant":"linux","shard":"","origin":{"head":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","base":null,"branch":"main","pull":null,"target":null},"ci":{"run":"c34ddcecdedb4d6cb41e18359c1323e6","attempt":1,"job":"","workflow":"","url":""},"fork":false,"ran_at":"2027-01-04T09:00:00Z","seconds":0,"exit_code":1,"executed":1,"failed":1,"listed":0,"instance":"","whole":true,"forgiven":false,"problems":[],"possible_retries":[],"properties":[],"screening":null}','d13d1e4f5522',1);
CREATE TABLE setbacks (
	repository BIGINT NOT NULL, 
	about TEXT NOT NULL, 
	why TEXT NOT NULL, 
	event_at BIGINT, 
	value TEXT NOT NULL, 
	PRIMARY KEY (repository, about)
);
INSERT INTO "setbacks" VALUES(5000000001,'notice f03d030022f9407e','refused',NULL,'{"about":"notice f03d030022f9407e","why":"refused","cause":"POST /repos/team1/store/issues/3/comments: 403 The stand-in was asked to fail","since":"2027-01-04T09:12:15Z","retry_at":"2027-01-04T09:12:20Z","event":null}');
CREATE TABLE suspect_changes (
	number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	repository INTEGER NOT NULL, 
	at BIGINT NOT NULL, 
	value TEXT NOT NULL, 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
INSERT INTO "suspect_changes" VALUES(1,5000000001,1799053207,'{"lane":"branch main","identity":["tests","tests/test_cart.py::test_total"],"at":"2027-01-04T09:00:07Z","commit":"07534a4483cddb815aea5942ff2f790eac134876","before":null,"after":{"state":"red","owner":null,"expires_on":null,"ends_soon":false,"code_owners":["@reviewer"],"earlier":[]},"moved_from":null,"reasons":[]}');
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
	since BIGINT NOT NULL, ends_soon BOOLEAN DEFAULT 0 NOT NULL, code_owners TEXT, earlier TEXT, 
	PRIMARY KEY (repository, lane_key, suite_key, test_key), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
INSERT INTO "suspects" VALUES(5000000001,'branch main','tests','tests/test_cart.py::test_total','branch main','tests','tests/test_cart.py::test_total','red',NULL,NULL,1799053207,0,'@reviewer',NULL);
CREATE TABLE tallies (
	repository INTEGER NOT NULL, 
	suite_key TEXT NOT NULL, 
	test_key TEXT NOT NULL, 
	suite TEXT NOT NULL, 
	test TEXT NOT NULL, 
	runs INTEGER NOT NULL, 
	failed INTEGER NOT NULL, flakes INTEGER, pulls_blocked INTEGER, seconds_lost BIGINT, 
	PRIMARY KEY (repository, suite_key, test_key), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
INSERT INTO "tallies" VALUES(5000000001,'tests','tests/test_cart.py::test_total','tests','tests/test_cart.py::test_total',3,1,1,0,90);
INSERT INTO "tallies" VALUES(5000000001,'tests','tests/test_cart.py::test_empty','tests','tests/test_cart.py::test_empty',4,1,1,0,0);
CREATE TABLE tokens (
	digest TEXT NOT NULL, 
	repository INTEGER NOT NULL, 
	label TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (digest), 
	FOREIGN KEY(repository) REFERENCES repositories (id)
);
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
CREATE INDEX runs_by_revision ON runs (repository, revision);
CREATE INDEX failures_by_revision ON failures (repository, revision);
CREATE INDEX holdings_by_pull ON holdings (repository, pull, object);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',4);
INSERT INTO "sqlite_sequence" VALUES('suspect_changes',1);
COMMIT;
