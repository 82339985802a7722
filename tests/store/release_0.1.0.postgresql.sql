-- The tables that release 0.1.0 made in PostgreSQL, holding the rows of the SQLite file beside this one. By pg_dump.
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.artifacts (
    job_number bigint NOT NULL,
    name text NOT NULL,
    size bigint NOT NULL,
    content text NOT NULL
);
CREATE TABLE public.batches (
    number bigint NOT NULL,
    id text NOT NULL,
    user_id integer NOT NULL,
    created_at double precision NOT NULL,
    key text,
    fingerprint text
);
CREATE TABLE public.jobs (
    number bigint NOT NULL,
    id text NOT NULL,
    user_id integer NOT NULL,
    batch_id text,
    batch_index integer,
    continues text,
    key text,
    fingerprint text,
    state text NOT NULL,
    short boolean NOT NULL,
    memory_bytes bigint NOT NULL,
    time_limit double precision NOT NULL,
    attempt integer DEFAULT 0 NOT NULL,
    lost_attempts integer DEFAULT 0 NOT NULL,
    worker text,
    lease_until double precision,
    created_at double precision NOT NULL,
    started_at double precision,
    finished_at double precision,
    device_seconds double precision DEFAULT '0'::double precision NOT NULL,
    stored_bytes bigint NOT NULL,
    progress text,
    problem text,
    request text NOT NULL,
    result text
);
CREATE TABLE public.labels (
    digest text NOT NULL,
    job_number bigint NOT NULL
);
CREATE TABLE public.scheduler (
    id integer NOT NULL,
    virtual_time double precision NOT NULL,
    last_number bigint NOT NULL,
    draining boolean NOT NULL
);
CREATE TABLE public.users (
    id integer NOT NULL,
    name text NOT NULL,
    token_hash text,
    admin boolean NOT NULL,
    virtual_time double precision DEFAULT '0'::double precision NOT NULL,
    device_seconds double precision DEFAULT '0'::double precision NOT NULL,
    stored_bytes bigint DEFAULT '0'::bigint NOT NULL
);
CREATE SEQUENCE public.users_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.users_id_seq OWNED BY public.users.id;
CREATE TABLE public.workers (
    name text NOT NULL,
    device text NOT NULL,
    lane text NOT NULL,
    memory_bytes bigint NOT NULL,
    ready boolean NOT NULL,
    alive_until double precision NOT NULL
);
ALTER TABLE ONLY public.users ALTER COLUMN id SET DEFAULT nextval('public.users_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0001');
INSERT INTO public.artifacts VALUES (1, 'network/1', 168, '{"format":1,"layers":[{"weights":[[1.0]],"biases":[2.0],"activation":{"family":"relu","power":1}},{"weights":[[0.38461538360448616]],"biases":[0.0],"activation":null}]}');
INSERT INTO public.artifacts VALUES (1, 'network/2', 230, '{"format":1,"layers":[{"weights":[[-1.0],[1.0]],"biases":[-0.11610826345656873,-0.11610712637204228],"activation":{"family":"relu","power":1}},{"weights":[[2.1150537635699247,2.115049681523715]],"biases":[0.0],"activation":null}]}');
INSERT INTO public.artifacts VALUES (1, 'checkpoint', 674, '{"neurons":[[-1.0,-0.11610826345656873],[1.0,-0.11610712637204228]],"coefficients":[1.0583020684345488,1.0583000259153366],"trail":[[1,0.8857851797221405],[2,0.08501979160651493]],"uncertainty":0.0,"target_norm":1.4375905768565218,"at_floor":false,"history":[{"width":1,"error":0.8857851797221405,"errors":{"L2":0.8857851797221405,"H1":3.1220410051587257,"Linf":1.615384616395502},"network_l1":0.38461538360448616,"seconds":0.12008071499985817},{"width":2,"error":0.08501979160651496,"errors":{"L2":0.08501979160651496,"H1":0.8705822641749024,"Linf":0.13052265913210337},"network_l1":4.23010344509364,"seconds":0.2906315899999754}],"points":528,"seconds":0.2906315899999754}');
INSERT INTO public.artifacts VALUES (1, 'certificate/variation_seminorm', 386, '{"kind":"variation_seminorm","power":1,"center":[0.0],"bias_limit":2.0,"points":[[-0.9999923706054688],[-0.9999885559082031],[0.9999885559082031],[0.9999923706054688]],"weights":[262144.0,-262144.0,-262144.0,262144.0],"values":["1.999977111874613910913467","1.999965667855576612055302","1.999965667855576612055302","1.999977111874613910913467"],"supremum":1.0,"lower":5.999961853027343}');
INSERT INTO public.artifacts VALUES (1, 'certificate/variation_norm', 382, '{"kind":"variation_norm","power":1,"center":[0.0],"bias_limit":2.0,"points":[[-0.9999923706054688],[-0.9999885559082031],[0.9999885559082031],[0.9999923706054688]],"weights":[262144.0,-262144.0,-262144.0,262144.0],"values":["1.999977111874613910913467","1.999965667855576612055302","1.999965667855576612055302","1.999977111874613910913467"],"supremum":1.0,"lower":5.999961853027343}');
INSERT INTO public.artifacts VALUES (2, 'network/1', 213, '{"format":1,"layers":[{"weights":[[0.7071270027158,0.7070865590789921]],"biases":[-0.5498358564246149],"activation":{"family":"relu","power":1}},{"weights":[[1.072546899861473]],"biases":[0.0],"activation":null}]}');
INSERT INTO public.artifacts VALUES (2, 'network/2', 303, '{"format":1,"layers":[{"weights":[[-0.48546549766917446,-0.8742558267308379],[0.48564703974872014,-0.8741549935699647]],"biases":[-0.38742931750034665,-0.3874710605659984],"activation":{"family":"relu","power":1}},{"weights":[[0.9137356802685287,-0.9139009799476315]],"biases":[0.0],"activation":null}]}');
INSERT INTO public.artifacts VALUES (2, 'checkpoint', 761, '{"neurons":[[-0.4854654976691744,-0.8742558267308378,-0.3874293175003466],[0.48564703974872014,-0.8741549935699647,-0.3874710605659984]],"coefficients":[0.9655484880754305,-0.9657231609690073],"trail":[[1,0.5802930234174518],[2,0.473749001996743]],"uncertainty":0.0006977598051231431,"target_norm":0.6659112322992832,"at_floor":false,"history":[{"width":1,"error":0.5816190698186142,"errors":{"L2":0.5816190698186142,"H1":1.5879124203856654,"Linf":0.9999999999999929},"network_l1":1.072546899861473,"seconds":0.14817507199950342},{"width":2,"error":0.4748387666193259,"errors":{"L2":0.4748387666193259,"H1":1.3520136639903175,"Linf":0.9999999999999929},"network_l1":1.8276366602161602,"seconds":0.26001766700028384}],"points":2048,"seconds":0.26001766700028384}');
INSERT INTO public.batches VALUES (2, 'batch_179082524f5446d5', 1, 1798890997.626002, 'sweep-69c021db02d87b5b9bc23d4c1e3f688d9bdf894987d8d7f0192359bc3d26ad1d', 'a4c83d6ddff131704b8575eabf936652b175dbcd856b817dc48e28b69e936628');
INSERT INTO public.jobs VALUES (1, 'job_e60083855312c5e5', 1, NULL, NULL, NULL, 'eecdff016b984352850545c09e2a307c', '792415c2d47820fd87391ee2481ed08a26dac0a89522f6e747a82e1775bbba11', 'succeeded', true, 536875008, 86400, 1, 0, 'host/0', 1798891012.518982, 1798890996.9139962, 1798890997.067003, 1798890997.5199878, 0.40393125300033716, 4266, '{"phase":"barron","width":2,"error":0.08501979160651496,"fraction":0.95}', NULL, '{"target":{"formula":"abs(x)+x^2"},"domain":{"box":[[-1.0,1.0]]},"dictionary":{"family":"relu","power":1},"width":2,"norm":"L2","method":"auto","effort":"standard","tolerance":null,"relative_tolerance":null,"barron":"standard","seed":0,"labels":{"study":"old"},"time_limit":86400.0}', '{"width":2,"stopped":"width","error":0.08501979160651496,"relative_error":0.0591404764160473,"error_uncertainty":1.961177993824155e-17,"target_norm":1.4375905768565218,"errors":{"L2":0.08501979160651496,"H1":0.8705822641749024,"Linf":0.13052265913210337},"history":[{"width":1,"error":0.8857851797221405,"errors":{"L2":0.8857851797221405,"H1":3.1220410051587257,"Linf":1.615384616395502},"network_l1":0.38461538360448616,"seconds":0.12008071499985817},{"width":2,"error":0.08501979160651496,"errors":{"L2":0.08501979160651496,"H1":0.8705822641749024,"Linf":0.13052265913210337},"network_l1":4.23010344509364,"seconds":0.2906315899999754}],"rate":{"observed":null,"widths":[],"theory":2.0,"hypothesis":"The target has a finite variation norm for ReLU^1: it lies in K_1(P_1)."},"network_l1":4.23010344509364,"barron":{"variation_seminorm":{"lower":5.999961853027343,"estimate":6.0,"uncertainty":6e-14,"upper":6.0,"verdict":"finite","methods":{"lower":"finite differences on a line, with an exact sweep over the bias","estimate":"total variation, between the points of an adaptive partition","upper":"total variation, by interval arithmetic on the formula","verdict":"proved: an upper bound exists"},"resolutions":[{"size":2,"value":4.0}]},"variation_norm":{"lower":5.999961853027343,"estimate":6.0,"uncertainty":6.022204460492503e-14,"upper":6.000000000000001,"verdict":"finite","methods":{"lower":"finite differences on a line, with an exact sweep over the bias","estimate":"the seminorm plus the cheapest polynomial part","upper":"total variation plus the cheapest polynomial part","verdict":"proved: an upper bound exists"},"resolutions":[]},"spectral":null,"maurey":{"status":"bound","source":"variation_norm","constant":17.6635217326557,"rows":[{"width":1,"error":17.6635217326557},{"width":2,"error":12.489995996796802}]}},"warnings":[{"code":"no_rate","message":"No rate is given: it needs 3 converging rows of the history. Raise the width."}],"provenance":{"versions":{"ridgelab":"0.1.0","torch":"2.13.0+cpu","numpy":"2.4.6","scipy":"1.17.1"},"device":"cpu","threads":1,"precision":"float64","training_points":528,"measuring_points":234}}');
INSERT INTO public.jobs VALUES (2, 'job_7c9369b9ac626d89', 1, 'batch_179082524f5446d5', 0, NULL, NULL, NULL, 'succeeded', true, 564807680, 86400, 1, 0, 'host/0', 1798891013.1790066, 1798890997.6280138, 1798890997.8509858, 1798890998.1800125, 0.28988409099838464, 2709, '{"phase":"fitting","width":2,"error":0.473749001996743,"fraction":0.95}', NULL, '{"target":{"formula":"x*y"},"domain":{"box":[[-1.0,1.0],[-1.0,1.0]]},"dictionary":{"family":"relu","power":1},"width":2,"norm":"L2","method":"auto","effort":"standard","tolerance":null,"relative_tolerance":null,"barron":"off","seed":0,"labels":{},"time_limit":86400.0}', '{"width":2,"stopped":"width","error":0.4748387666193259,"relative_error":0.7114541546387095,"error_uncertainty":0.0005505561609233516,"target_norm":0.6674200488160174,"errors":{"L2":0.4748387666193259,"H1":1.3520136639903175,"Linf":0.9999999999999929},"history":[{"width":1,"error":0.5816190698186142,"errors":{"L2":0.5816190698186142,"H1":1.5879124203856654,"Linf":0.9999999999999929},"network_l1":1.072546899861473,"seconds":0.14817507199950342},{"width":2,"error":0.4748387666193259,"errors":{"L2":0.4748387666193259,"H1":1.3520136639903175,"Linf":0.9999999999999929},"network_l1":1.8276366602161602,"seconds":0.26001766700028384}],"rate":{"observed":null,"widths":[],"theory":1.25,"hypothesis":"The target has a finite variation norm for ReLU^1: it lies in K_1(P_1)."},"network_l1":1.8276366602161602,"barron":null,"warnings":[{"code":"not_converging","message":"The error is not converging yet, so no rate is given. Try a larger width, or another dictionary."}],"provenance":{"versions":{"ridgelab":"0.1.0","torch":"2.13.0+cpu","numpy":"2.4.6","scipy":"1.17.1"},"device":"cpu","threads":1,"precision":"float64","training_points":2048,"measuring_points":4096}}');
INSERT INTO public.jobs VALUES (3, 'job_4b4d7e7ab8585248', 1, 'batch_179082524f5446d5', 1, NULL, NULL, NULL, 'failed', true, 564807680, 86400, 1, 0, 'host/0', 1798891013.2900097, 1798890997.6280138, 1798890998.235011, 1798890998.2910156, 0.007865371999287163, 272, '{"phase":"checking","width":0,"error":null,"fraction":0.0}', '{"title":"The job failed","code":"target_not_finite","detail":"The target is not finite at (-0.298750732, -0.726075626) and around it. Shrink the domain, or guard the formula, as in where(x > 0, sqrt(x), 0); values beyond 1e308 overflow.","errors":[]}', '{"target":{"formula":"sqrt(x)"},"domain":{"box":[[-1.0,1.0],[-1.0,1.0]]},"dictionary":{"family":"relu","power":1},"width":2,"norm":"L2","method":"auto","effort":"standard","tolerance":null,"relative_tolerance":null,"barron":"off","seed":0,"labels":{},"time_limit":86400.0}', NULL);
INSERT INTO public.jobs VALUES (4, 'job_b7219ea74ce19203', 1, NULL, NULL, NULL, 'f2a279831f3a4cf3bc779034d5003df8', '416bbfd07cb4bbd049cd7c5ab15af7580b56d501edebb6be63b2f95c19e63978', 'queued', true, 536875008, 86400, 0, 0, NULL, NULL, 1798891002.1570177, NULL, NULL, 0, 259, NULL, NULL, '{"target":{"formula":"sin(x)"},"domain":{"box":[[0.0,1.0]]},"dictionary":{"family":"relu","power":1},"width":2,"norm":"L2","method":"auto","effort":"standard","tolerance":null,"relative_tolerance":null,"barron":"off","seed":0,"labels":{},"time_limit":86400.0}', NULL);
INSERT INTO public.labels VALUES ('86135255cc425814d6af3b96', 1);
INSERT INTO public.scheduler VALUES (1, 0.6938153439987218, 4, false);
INSERT INTO public.users VALUES (1, 'admin', NULL, true, 0.701680715998009, 0.701680715998009, 7506);
SELECT pg_catalog.setval('public.users_id_seq', 1, true);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.artifacts
    ADD CONSTRAINT pk_artifacts PRIMARY KEY (job_number, name);
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT pk_batches PRIMARY KEY (number);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT pk_jobs PRIMARY KEY (number);
ALTER TABLE ONLY public.labels
    ADD CONSTRAINT pk_labels PRIMARY KEY (digest, job_number);
ALTER TABLE ONLY public.scheduler
    ADD CONSTRAINT pk_scheduler PRIMARY KEY (id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT pk_users PRIMARY KEY (id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT pk_workers PRIMARY KEY (name);
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT uq_batches_id UNIQUE (id);
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT uq_batches_key_user_id UNIQUE (key, user_id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT uq_jobs_id UNIQUE (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT uq_jobs_key_user_id UNIQUE (key, user_id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT uq_users_name UNIQUE (name);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT uq_users_token_hash UNIQUE (token_hash);
CREATE INDEX ix_jobs_batch ON public.jobs USING btree (batch_id, number);
CREATE INDEX ix_jobs_batch_state ON public.jobs USING btree (batch_id, state, number);
CREATE INDEX ix_jobs_queue ON public.jobs USING btree (state, user_id, number, short, memory_bytes);
CREATE INDEX ix_jobs_state ON public.jobs USING btree (state, number);
CREATE INDEX ix_jobs_user ON public.jobs USING btree (user_id, number);
CREATE INDEX ix_labels_job ON public.labels USING btree (job_number);
ALTER TABLE ONLY public.artifacts
    ADD CONSTRAINT fk_artifacts_job_number FOREIGN KEY (job_number) REFERENCES public.jobs(number) ON DELETE CASCADE;
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT fk_batches_user_id FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT fk_jobs_batch_id FOREIGN KEY (batch_id) REFERENCES public.batches(id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT fk_jobs_user_id FOREIGN KEY (user_id) REFERENCES public.users(id);
ALTER TABLE ONLY public.labels
    ADD CONSTRAINT fk_labels_job_number FOREIGN KEY (job_number) REFERENCES public.jobs(number) ON DELETE CASCADE;
