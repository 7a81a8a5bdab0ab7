CREATE TABLE grants (
    job TEXT PRIMARY KEY,
    ranks INTEGER NOT NULL,
    exclusive INTEGER NOT NULL,
    needs_fabric INTEGER NOT NULL,
    driver TEXT NOT NULL,
    tempdir TEXT NOT NULL,
    shares_contexts INTEGER NOT NULL,
    cpus TEXT NOT NULL, node_has_gpus INTEGER NOT NULL DEFAULT 0);
INSERT INTO grants VALUES('2.head',2,0,0,'ib_qib','/srv/tmp/berth.c911ba79.2.head.09f04546e37a',1,'',1);
CREATE TABLE leases (
    job TEXT PRIMARY KEY REFERENCES grants ON DELETE CASCADE,
    uid INTEGER NOT NULL,
    gid INTEGER NOT NULL,
    began_ns INTEGER NOT NULL,
    pid INTEGER NOT NULL,
    start_tick INTEGER NOT NULL,
    boot TEXT NOT NULL,
    expires INTEGER NOT NULL,
    ending INTEGER NOT NULL);
INSERT INTO leases VALUES('2.head',0,0,1798318638496836406,0,0,'b6ce036c-5350-4eb4-8508-b3036e43032a',0,0);
CREATE TABLE contexts (
    job TEXT NOT NULL REFERENCES grants ON DELETE CASCADE,
    unit INTEGER NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (job, unit));
INSERT INTO contexts VALUES('2.head',0,2);
CREATE TABLE units (
    unit INTEGER PRIMARY KEY,
    held_outside INTEGER NOT NULL,
    granted_last INTEGER NOT NULL);
INSERT INTO units VALUES(0,0,1);
CREATE TABLE gpus (
    number INTEGER PRIMARY KEY,
    uuid TEXT NOT NULL,
    job TEXT NOT NULL REFERENCES grants ON DELETE CASCADE, is_amd INTEGER NOT NULL DEFAULT 0);
INSERT INTO gpus VALUES(2,'','2.head',1);
CREATE TABLE IF NOT EXISTS "cores" (
    core INTEGER NOT NULL,
    job TEXT NOT NULL REFERENCES grants ON DELETE CASCADE,
    PRIMARY KEY (job, core));
INSERT INTO cores VALUES(0,'2.head');
INSERT INTO cores VALUES(1,'2.head');
INSERT INTO grants VALUES('3.head',1,0,0,'ib_qib','/srv/tmp/berth.c911ba79.3.head.5c1d0be2a7f4',1,'',1);
INSERT INTO leases VALUES('3.head',0,0,1798318639496836406,0,0,'b6ce036c-5350-4eb4-8508-b3036e43032a',0,0);
INSERT INTO cores VALUES(1,'3.head');
