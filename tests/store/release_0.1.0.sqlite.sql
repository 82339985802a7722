-- A database that release 0.1.0 wrote, less its workers and tokens.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE artifacts (
	job_number INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	content TEXT NOT NULL, 
	CONSTRAINT pk_artifacts PRIMARY KEY (job_number, name), 
	CONSTRAINT fk_artifacts_job_number FOREIGN KEY(job_number) REFERENCES jobs (number) ON DELETE CASCADE
);
INSERT INTO "artifacts" VALUES(1,'network/1',168,'{"format":1,"layers":[{"weights":[[1.0]],"biases":[2.0],"activation":{"family":"relu","power":1}},{"weights":[[0.38461538360448616]],"biases":[0.0],"activation":null}]}');
INSERT INTO "artifacts" VALUES(1,'network/2',230,'{"format":1,"layers":[{"weights":[[-1.0],[1.0]],"biases":[-0.11610826345656873,-0.11610712637204228],"activation":{"family":"relu","power":1}},{"weights":[[2.1150537635699247,2.115049681523715]],"biases":[0.0],"activation":null}]}');
INSERT INTO "artifacts" VALUES(1,'checkpoint',674,'{"neurons":[[-1.0,-0.11610826345656873],[1.0,-0.11610712637204228]],"coefficients":[1.0583020684345488,1.0583000259153366],"trail":[[1,0.8857851797221405],[2,0.08501979160651493]],"uncertainty":0.0,"target_norm":1.4375905768565218,"at_floor":false,"history":[{"width":1,"error":0.8857851797221405,"errors":{"L2":0.8857851797221405,"H1":3.1220410051587257,"Linf":1.615384616395502},"network_l1":0.38461538360448616,"seconds":0.12008071499985817},{"width":2,"error":0.08501979160651496,"errors":{"L2":0.08501979160651496,"H1":0.8705822641749024,"Linf":0.13052265913210337},"network_l1":4.23010344509364,"seconds":0.2906315899999754}],"points":528,"seconds":0.2906315899999754}');
INSERT INTO "artifacts" VALUES(1,'certificate/variation_seminorm',386,'{"kind":"variation_seminorm","power":1,"center":[0.0],"bias_limit":2.0,"points":[[-0.9999923706054688],[-0.9999885559082031],[0.9999885559082031],[0.9999923706054688]],"weights":[262144.0,-262144.0,-262144.0,262144.0],"values":["1.999977111874613910913467","1.999965667855576612055302","1.999965667855576612055302","1.999977111874613910913467"],"supremum":1.0,"lower":5.999961853027343}');
INSERT INTO "artifacts" VALUES(1,'certificate/variation_norm',382,'{"kind":"variation_norm","power":1,"center":[0.0],"bias_limit":2.0,"points":[[-0.9999923706054688],[-0.9999885559082031],[0.9999885559082031],[0.9999923706054688]],"weights":[262144.0,-262144.0,-262144.0,262144.0],"values":["1.999977111874613910913467","1.999965667855576612055302","1.999965667855576612055302","1.999977111874613910913467"],"supremum":1.0,"lower":5.999961853027343}');
INSERT INTO "artifacts" VALUES(2,'network/1',213,'{"format":1,"layers":[{"weights":[[0.7071270027158,0.7070865590789921]],"biases":[-0.5498358564246149],"activation":{"family":"relu","power":1}},{"weights":[[1.072546899861473]],"biases":[0.0],"activation":null}]}');
INSERT INTO "artifacts" VALUES(2,'network/2',303,'{"format":1,"layers":[{"weights":[[-0.48546549766917446,-0.8742558267308379],[0.48564703974872014,-0.8741549935699647]],"biases":[-0.38742931750034665,-0.3874710605659984],"activation":{"family":"relu","power":1}},{"weights":[[0.9137356802685287,-0.9139009799476315]],"biases":[0.0],"activation":null}]}');
INSERT INTO "artifacts" VALUES(2,'checkpoint',761,'{"neurons":[[-0.4854654976691744,-0.8742558267308378,-0.3874293175003466],[0.48564703974872014,-0.8741549935699647,-0.3874710605659984]],"coefficients":[0.9655484880754305,-0.9657231609690073],"trail":[[1,0.5802930234174518],[2,0.473749001996743]],"uncertainty":0.0006977598051231431,"target_norm":0.6659112322992832,"at_floor":false,"history":[{"width":1,"error":0.5816190698186142,"errors":{"L2":0.5816190698186142,"H1":1.5879124203856654,"Linf":0.9999999999999929},"network_l1":1.072546899861473,"seconds":0.14817507199950342},{"width":2,"error":0.4748387666193259,"errors":{"L2":0.4748387666193259,"H1":1.3520136639903175,"Linf":0.9999999999999929},"network_l1":1.8276366602161602,"seconds":0.26001766700028384}],"points":2048,"seconds":0.26001766700028384}');
CREATE TABLE batches (
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	user_id INTEGER NOT NULL, 
	created_at DOUBLE NOT NULL, 
	"key" TEXT, 
	fingerprint TEXT, 
	CONSTRAINT pk_batches PRIMARY KEY (number), 
	CONSTRAINT fk_batches_user_id FOREIGN KEY(user_id) REFERENCES users (id), 
	CONSTRAINT uq_batches_id UNIQUE (id), 
	CONSTRAINT uq_batches_key_user_id UNIQUE ("key", user_id)
);
INSERT INTO "batches" VALUES(2,'batch_179082524f5446d5',1,1.79889099762600207328e+09,'sweep-69c021db02d87b5b9bc23d4c1e3f688d9bdf894987d8d7f0192359bc3d26ad1d','a4c83d6ddff131704b8575eabf936652b175dbcd856b817dc48e28b69e936628');
CREATE TABLE jobs (
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	user_id INTEGER NOT NULL, 
	batch_id TEXT, 
	batch_index INTEGER, 
	continues TEXT, 
	"key" TEXT, 
	fingerprint TEXT, 
	state TEXT NOT NULL, 
	short BOOLEAN NOT NULL, 
	memory_bytes BIGINT NOT NULL, 
	time_limit DOUBLE NOT NULL, 
	attempt INTEGER DEFAULT '0' NOT NULL, 
	lost_attempts INTEGER DEFAULT '0' NOT NULL, 
	worker TEXT, 
	lease_until DOUBLE, 
	created_at DOUBLE NOT NULL, 
	started_at DOUBLE, 
	finished_at DOUBLE, 
	device_seconds DOUBLE DEFAULT '0' NOT NULL, 
	stored_bytes BIGINT NOT NULL, 
	progress TEXT, 
	problem TEXT, 
	request TEXT NOT NULL, 
	result TEXT, 
	CONSTRAINT pk_jobs PRIMARY KEY (number), 
	CONSTRAINT fk_jobs_batch_id FOREIGN KEY(batch_id) REFERENCES batches (id), 
	CONSTRAINT fk_jobs_user_id FOREIGN KEY(user_id) REFERENCES users (id), 
	CONSTRAINT uq_jobs_id UNIQUE (id), 
	CONSTRAINT uq_jobs_key_user_id UNIQUE ("key", user_id)
);
INSERT INTO "jobs" VALUES(1,'job_e60083855312c5e5',1,NULL,NULL,NULL,'eecdff016b984352850545c09e2a307c','792415c2d47820fd87391ee2481ed08a26dac0a89522f6e747a82e1775bbba11','succeeded',1,536875008,86400.0,1,0,'host/0',1.79889101251898193356e+09,1.7988909969139962197e+09,1.7988909970670030117e+09,1.79889099751998782165e+09,4.03931253000337164849e-01,4266,'{"phase":"barron","width":2,"error":0.08501979160651496,"fraction":0.95}',NULL,'{"target":{"formula":"abs(x)+x^2"},"domain":{"box":[[-1.0,1.0]]},"dictionary":{"family":"relu","power":1},"width":2,"norm":"L2","method":"auto","effort":"standard","tolerance":null,"relative_tolerance":null,"barron":"standard","seed":0,"labels":{"study":"old"},"time_limit":86400.0}','{"width":2,"stopped":"width","error":0.08501979160651496,"relative_error":0.0591404764160473,"error_uncertainty":1.961177993824155e-17,"target_norm":1.4375905768565218,"errors":{"L2":0.08501979160651496,"H1":0.8705822641749024,"Linf":0.13052265913210337},"history":[{"width":1,"error":0.8857851797221405,"errors":{"L2":0.8857851797221405,"H1":3.1220410051587257,"Linf":1.615384616395502},"network_l1":0.38461538360448616,"seconds":0.12008071499985817},{"width":2,"error":0.08501979160651496,"errors":{"L2":0.08501979160651496,"H1":0.8705822641749024,"Linf":0.13052265913210337},"network_l1":4.23010344509364,"seconds":0.2906315899999754}],"rate":{"observed":null,"widths":[],"theory":2.0,"hypothesis":"The target has a finite variation norm for ReLU^1: it lies in K_1(P_1)."},"network_l1":4.23010344509364,"barron":{"variation_seminorm":{"lower":5.999961853027343,"estimate":6.0,"uncertainty":6e-14,"upper":6.0,"verdict":"finite","methods":{"lower":"finite differences on a line, with an exact sweep over the bias","estimate":"total variation, between the points of an adaptive partition","upper":"total variation, by interval arithmetic on the formula","verdict":"proved: an upper bound exists"},"resolutions":[{"size":2,"value":4.0}]},"variation_norm":{"lower":5.999961853027343,"estimate":6.0,"uncertainty":6.022204460492503e-14,"upper":6.000000000000001,"verdict":"finite","methods":{"lower":"finite differences on a line, with an exact sweep over the bias","estimate":"the seminorm plus the cheapest polynomial part","upper":"total variation plus the cheapest polynomial part","verdict":"proved: an upper bound exists"},"resolutions":[]},"spectral":null,"maurey":{"status":"bound","source":"variation_norm","constant":17.6635217326557,"rows":[{"width":1,"error":17.6635217326557},{"width":2,"error":12.489995996796802}]}},"warnings":[{"code":"no_rate","message":"No rate is given: it needs 3 converging rows of the history. Raise the width."}],"provenance":{"versions":{"ridgelab":"0.1.0","torch":"2.13.0+cpu","numpy":"2.4.6","scipy":"1.17.1"},"device":"cpu","threads":1,"precision":"float64","training_points":528,"measuring_points":234}}');
INSERT INTO "jobs" VALUES(2,'job_7c9369b9ac626d89',1,'batch_179082524f5446d5',0,NULL,NULL,NULL,'succeeded',1,564807680,86400.0,1,0,'host/0',1.79889101317900657658e+09,1.79889099762801384918e+09,1.79889099785098576541e+09,1.79889099818001246453e+09,2.89884090998384635895e-01,2709,'{"phase":"fitting","width":2,"error":0.473749001996743,"fraction":0.95}',NULL,'{"target":{"formula":"x*y"},"domain":{"box":[[-1.0,1.0],[-1.0,1.0]]},"dictionary":{"family":"relu","power":1},"width":2,"norm":"L2","method":"auto","effort":"standard","tolerance":null,"relative_tolerance":null,"barron":"off","seed":0,"labels":{},"time_limit":86400.0}','{"width":2,"stopped":"width","error":0.4748387666193259,"relative_error":0.7114541546387095,"error_uncertainty":0.0005505561609233516,"target_norm":0.6674200488160174,"errors":{"L2":0.4748387666193259,"H1":1.3520136639903175,"Linf":0.9999999999999929},"history":[{"width":1,"error":0.5816190698186142,"errors":{"L2":0.5816190698186142,"H1":1.5879124203856654,"Linf":0.9999999999999929},"network_l1":1.072546899861473,"seconds":0.14817507199950342},{"width":2,"error":0.4748387666193259,"errors":{"L2":0.4748387666193259,"H1":1.3520136639903175,"Linf":0.9999999999999929},"network_l1":1.8276366602161602,"seconds":0.26001766700028384}],"rate":{"observed":null,"widths":[],"theory":1.25,"hypothesis":"The target has a finite variation norm for ReLU^1: it lies in K_1(P_1)."},"network_l1":1.8276366602161602,"barron":null,"warnings":[{"code":"not_converging","message":"The error is not converging yet, so no rate is given. Try a larger width, or another dictionary."}],"provenance":{"versions":{"ridgelab":"0.1.0","torch":"2.13.0+cpu","numpy":"2.4.6","scipy":"1.17.1"},"device":"cpu","threads":1,"precision":"float64","training_points":2048,"measuring_points":4096}}');
INSERT INTO "jobs" VALUES(3,'job_4b4d7e7ab8585248',1,'batch_179082524f5446d5',1,NULL,NULL,NULL,'failed',1,564807680,86400.0,1,0,'host/0',1.79889101329000973702e+09,1.79889099762801384918e+09,1.79889099823501110082e+09,1.79889099829101562497e+09,7.86537199928716290742e-03,272,'{"phase":"checking","width":0,"error":null,"fraction":0.0}','{"title":"The job failed","code":"target_not_finite","detail":"The target is not finite at (-0.298750732, -0.726075626) and around it. Shrink the domain, or guard the formula, as in where(x > 0, sqrt(x), 0); values beyond 1e308 overflow.","errors":[]}','{"target":{"formula":"sqrt(x)"},"domain":{"box":[[-1.0,1.0],[-1.0,1.0]]},"dictionary":{"family":"relu","power":1},"width":2,"norm":"L2","method":"auto","effort":"standard","tolerance":null,"relative_tolerance":null,"barron":"off","seed":0,"labels":{},"time_limit":86400.0}',NULL);
INSERT INTO "jobs" VALUES(4,'job_b7219ea74ce19203',1,NULL,NULL,NULL,'f2a279831f3a4cf3bc779034d5003df8','416bbfd07cb4bbd049cd7c5ab15af7580b56d501edebb6be63b2f95c19e63978','queued',1,536875008,86400.0,0,0,NULL,NULL,1.79889100215701770776e+09,NULL,NULL,0.0,259,NULL,NULL,'{"target":{"formula":"sin(x)"},"domain":{"box":[[0.0,1.0]]},"dictionary":{"family":"relu","power":1},"width":2,"norm":"L2","method":"auto","effort":"standard","tolerance":null,"relative_tolerance":null,"barron":"off","seed":0,"labels":{},"time_limit":86400.0}',NULL);
CREATE TABLE labels (
	digest TEXT NOT NULL, 
	job_number INTEGER NOT NULL, 
	CONSTRAINT pk_labels PRIMARY KEY (digest, job_number), 
	CONSTRAINT fk_labels_job_number FOREIGN KEY(job_number) REFERENCES jobs (number) ON DELETE CASCADE
);
INSERT INTO "labels" VALUES('86135255cc425814d6af3b96',1);
CREATE TABLE scheduler (
	id INTEGER NOT NULL, 
	virtual_time DOUBLE NOT NULL, 
	last_number BIGINT NOT NULL, 
	draining BOOLEAN NOT NULL, 
	CONSTRAINT pk_scheduler PRIMARY KEY (id)
);
INSERT INTO "scheduler" VALUES(1,6.93815343998721800744e-01,4,0);
CREATE TABLE users (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	token_hash TEXT, 
	admin BOOLEAN NOT NULL, 
	virtual_time DOUBLE DEFAULT '0' NOT NULL, 
	device_seconds DOUBLE DEFAULT '0' NOT NULL, 
	stored_bytes BIGINT DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_users PRIMARY KEY (id), 
	CONSTRAINT uq_users_name UNIQUE (name), 
	CONSTRAINT uq_users_token_hash UNIQUE (token_hash)
);
INSERT INTO "users" VALUES(1,'admin',NULL,1,0.701680715998009,0.701680715998009,7506);
CREATE TABLE workers (
	name TEXT NOT NULL, 
	device TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	memory_bytes BIGINT NOT NULL, 
	ready BOOLEAN NOT NULL, 
	alive_until DOUBLE NOT NULL, 
	CONSTRAINT pk_workers PRIMARY KEY (name)
);
CREATE INDEX ix_jobs_batch ON jobs (batch_id, number);
CREATE INDEX ix_jobs_batch_state ON jobs (batch_id, state, number);
CREATE INDEX ix_jobs_queue ON jobs (state, user_id, number, short, memory_bytes);
CREATE INDEX ix_jobs_state ON jobs (state, number);
CREATE INDEX ix_jobs_user ON jobs (user_id, number);
CREATE INDEX ix_labels_job ON labels (job_number);
COMMIT;
