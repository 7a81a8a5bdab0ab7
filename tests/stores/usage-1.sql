CREATE TABLE usage (
    owner TEXT NOT NULL,
    owner_group TEXT NOT NULL,
    account TEXT NOT NULL,
    queue TEXT NOT NULL,
    resources TEXT NOT NULL,
    started INTEGER NOT NULL,
    ended INTEGER NOT NULL);
INSERT INTO usage VALUES('ann','staff','physics','batch','nodes=2:ppn=4',1000,1600);
CREATE INDEX usage_by_end ON usage (ended);
