BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('delivery 00','{"namedArgs":{},"positionalArgs":["{\"kind\":\"installation\",\"installation\":7}"]}',1798627967000);
INSERT INTO "workflow_input" VALUES('delivery 01','{"namedArgs":{},"positionalArgs":["{\"repository\":5000000001,\"installation\":7,\"kind\":\"repository\"}"]}',1798627967000);
INSERT INTO "workflow_input" VALUES('delivery 02','{"namedArgs":{},"positionalArgs":["{\"repository\":5000000001,\"installation\":7,\"kind\":\"push\",\"branch\":\"main\",\"commit\":\"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\"}"]}',1798627967000);
INSERT INTO "workflow_input" VALUES('delivery 03','{"namedArgs":{},"positionalArgs":["{\"repository\":5000000001,\"installation\":7,\"kind\":\"pull\",\"number\":1,\"head\":\"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\",\"at\":\"2027-01-04T09:01:06Z\"}"]}',1798627967000);
INSERT INTO "workflow_input" VALUES('delivery 04','{"namedArgs":{},"positionalArgs":["{\"repository\":5000000001,\"installation\":7,\"kind\":\"group\",\"head\":\"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\",\"base\":\"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb\",\"branch\":\"gh-readonly-queue/main/pr-1\",\"target\":\"main\"}"]}',1798627967000);
INSERT INTO "workflow_input" VALUES('delivery 05','{"namedArgs":{},"positionalArgs":["{\"repository\":5000000001,\"installation\":7,\"kind\":\"rerequest\",\"head\":\"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\"}"]}',1798627967000);
INSERT INTO "workflow_input" VALUES('delivery 06','{"namedArgs":{},"positionalArgs":["{\"repository\":5000000001,\"installation\":7,\"kind\":\"workflow\",\"run\":1,\"attempt\":1,\"head\":\"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\",\"dispatched\":false,\"completed\":true}"]}',1798627967000);
INSERT INTO "workflow_input" VALUES('delivery 07','{"namedArgs":{},"positionalArgs":["{\"repository\":5000000001,\"installation\":7,\"kind\":\"comment\",\"number\":1,\"on_pull\":true,\"comment\":1,\"login\":\"author\",\"bot\":false,\"body\":\"/flake status\",\"at\":\"2027-01-04T09:01:06Z\",\"edited_from\":null}"]}',1798627967000);
INSERT INTO "workflow_input" VALUES('delivery 08','{"namedArgs":{},"positionalArgs":["{\"repository\":5000000001,\"installation\":7,\"kind\":\"issue\",\"number\":1}"]}',1798627967000);
INSERT INTO "workflow_input" VALUES('delivery 09','{"namedArgs":{},"positionalArgs":["{\"repository\":5000000001,\"installation\":7,\"kind\":\"run\",\"run\":1}"]}',1798627967000);
INSERT INTO "workflow_input" VALUES('18f6029b5a6989651bc72d23','{"namedArgs":{},"positionalArgs":["{\"repository\":5000000001,\"installation\":7,\"kind\":\"job\",\"job\":\"1\"}"]}',1798627967000);
INSERT INTO "workflow_input" VALUES('18f6029b5a776bfad96a3d9f','{"namedArgs":{},"positionalArgs":["{\"repository\":5000000001,\"installation\":7,\"kind\":\"checks\"}"]}',1798627967000);
INSERT INTO "workflow_input" VALUES('18f6029b5a8b8e506e9b9c64','{"namedArgs":{},"positionalArgs":["{\"repository\":5000000001,\"installation\":7,\"kind\":\"time\"}"]}',1798627967000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('delivery 00','ENQUEUED','event',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798627967000,1798627967000,'1',NULL,NULL,NULL,0,'events',NULL,NULL,NULL,NULL,NULL,0,'installation 7',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'flakewarden','10fdd6bb-0aa4-4824-8575-9b67c44e1669',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery 01','ENQUEUED','event',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798627967000,1798627967000,'1',NULL,NULL,NULL,0,'events',NULL,NULL,NULL,NULL,NULL,0,'5000000001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'flakewarden','782f080c-8477-4ce0-8ab6-19a666bd67b6',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery 02','ENQUEUED','event',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798627967000,1798627967000,'1',NULL,NULL,NULL,0,'events',NULL,NULL,NULL,NULL,NULL,0,'5000000001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'flakewarden','5385324e-09cd-4b9d-893c-0c2ee537f42b',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery 03','ENQUEUED','event',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798627967000,1798627967000,'1',NULL,NULL,NULL,0,'events',NULL,NULL,NULL,NULL,NULL,0,'5000000001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'flakewarden','4748cc47-f37b-457e-9b57-e50edaf85cb0',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery 04','ENQUEUED','event',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798627967000,1798627967000,'1',NULL,NULL,NULL,0,'events',NULL,NULL,NULL,NULL,NULL,0,'5000000001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'flakewarden','aec88435-e5e5-4055-ab52-13874703ec53',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery 05','ENQUEUED','event',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798627967000,1798627967000,'1',NULL,NULL,NULL,0,'events',NULL,NULL,NULL,NULL,NULL,0,'5000000001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'flakewarden','e95995d0-eabd-48e5-9f6e-49ef87e3863f',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery 06','ENQUEUED','event',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798627967000,1798627967000,'1',NULL,NULL,NULL,0,'events',NULL,NULL,NULL,NULL,NULL,0,'5000000001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'flakewarden','40bcf2f8-a815-42f3-9245-6f6f9c55b58a',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery 07','ENQUEUED','event',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798627967000,1798627967000,'1',NULL,NULL,NULL,0,'events',NULL,NULL,NULL,NULL,NULL,0,'5000000001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'flakewarden','77bdab81-cf6c-4403-a872-398915eac770',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery 08','ENQUEUED','event',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798627967000,1798627967000,'1',NULL,NULL,NULL,0,'events',NULL,NULL,NULL,NULL,NULL,0,'5000000001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'flakewarden','e9b2a382-03d6-43e2-ab5f-f297786b8b31',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('delivery 09','ENQUEUED','event',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798627967000,1798627967000,'1',NULL,NULL,NULL,0,'events',NULL,NULL,NULL,NULL,NULL,0,'5000000001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'flakewarden','dd72b843-e83f-4128-9ae7-03c0e42e84c1',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('18f6029b5a6989651bc72d23','ENQUEUED','event',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798627967000,1798627967000,'1',NULL,NULL,NULL,0,'events',NULL,NULL,NULL,NULL,NULL,1,'5000000001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'flakewarden','b5bc8539-22b0-4144-b858-0acf95e801fe',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('18f6029b5a776bfad96a3d9f','ENQUEUED','event',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798627967000,1798627967000,'1',NULL,NULL,NULL,0,'events',NULL,NULL,NULL,NULL,NULL,1,'5000000001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'flakewarden','b857b6fa-8d91-4146-b4cb-c45a7e53af2b',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('18f6029b5a8b8e506e9b9c64','ENQUEUED','event',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798627967000,1798627967000,'1',NULL,NULL,NULL,0,'events',NULL,NULL,NULL,NULL,'timer 5000000001',1,'5000000001',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'flakewarden','973e0002-3408-417b-bf0d-3912bb5192bc',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
