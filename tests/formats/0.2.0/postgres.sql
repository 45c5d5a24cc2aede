-- Test key: pdk_1c1e3f02_7ee78214e9ab7dc688eed97fb12ce4b9e2d285fddd895f9f
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
COMMENT ON SCHEMA public IS 'standard public schema';
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.actions (
    thread_key bigint NOT NULL,
    call text NOT NULL,
    name text NOT NULL,
    kind text NOT NULL,
    effect text NOT NULL,
    status text NOT NULL,
    "position" integer NOT NULL,
    attempt integer NOT NULL,
    result text,
    due_at bigint,
    created_at bigint NOT NULL
);
CREATE TABLE public.agent_grants (
    agent_key bigint NOT NULL,
    person text NOT NULL,
    level text NOT NULL
);
CREATE TABLE public.agent_versions (
    agent_key bigint NOT NULL,
    number integer NOT NULL,
    definition text NOT NULL,
    author text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE public.api_keys (
    id text NOT NULL,
    hash text NOT NULL,
    tenant text NOT NULL,
    owner text NOT NULL,
    admin boolean NOT NULL,
    created_at bigint NOT NULL,
    roles text
);
CREATE TABLE public.audit_log (
    key bigint NOT NULL,
    tenant text NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    target text NOT NULL,
    details text NOT NULL,
    created_at bigint NOT NULL
);
CREATE SEQUENCE public.audit_log_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.audit_log_key_seq OWNED BY public.audit_log.key;
CREATE TABLE public.automations (
    key bigint NOT NULL,
    tenant text NOT NULL,
    id text NOT NULL,
    owner text NOT NULL,
    agent text NOT NULL,
    input text NOT NULL,
    options text NOT NULL,
    cron text,
    at bigint,
    timezone text NOT NULL,
    status text NOT NULL,
    next_at bigint,
    fired integer NOT NULL,
    thread_id text,
    made_in text,
    created_at bigint NOT NULL,
    changed_after integer
);
CREATE SEQUENCE public.automations_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.automations_key_seq OWNED BY public.automations.key;
CREATE TABLE public.budget_alerts (
    tenant text NOT NULL,
    owner text NOT NULL,
    limit_usd double precision NOT NULL,
    percent integer NOT NULL,
    starts_at bigint NOT NULL
);
CREATE TABLE public.checkpoints (
    run_key bigint NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.compatibility (
    revision text NOT NULL,
    oldest_neighbour text NOT NULL
);
CREATE TABLE public.connections (
    tenant text NOT NULL,
    owner text NOT NULL,
    agent text NOT NULL,
    name text NOT NULL,
    url text NOT NULL
);
CREATE TABLE public.context_files (
    key bigint NOT NULL,
    tenant text NOT NULL,
    agent text NOT NULL,
    path text NOT NULL,
    folder text,
    size integer NOT NULL,
    author text NOT NULL,
    updated_at bigint NOT NULL,
    content text,
    data bytea,
    fingerprint text
);
CREATE SEQUENCE public.context_files_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.context_files_key_seq OWNED BY public.context_files.key;
CREATE TABLE public.counted_calls (
    run_key bigint NOT NULL,
    call text NOT NULL
);
CREATE TABLE public.earlier_calls (
    key bigint NOT NULL,
    thread_key bigint NOT NULL,
    id text NOT NULL,
    tool text NOT NULL,
    effect text NOT NULL,
    fingerprints text NOT NULL,
    status text NOT NULL,
    repeated boolean NOT NULL,
    copied boolean NOT NULL,
    arguments text,
    requester text,
    run_id text,
    settled_by text,
    created_at bigint NOT NULL
);
CREATE SEQUENCE public.earlier_calls_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.earlier_calls_key_seq OWNED BY public.earlier_calls.key;
CREATE TABLE public.erasures (
    key bigint NOT NULL,
    tenant text NOT NULL,
    owner text NOT NULL,
    pseudonym text NOT NULL,
    asked_by text NOT NULL,
    created_at bigint NOT NULL
);
CREATE SEQUENCE public.erasures_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.erasures_key_seq OWNED BY public.erasures.key;
CREATE TABLE public.feedback (
    key bigint NOT NULL,
    thread_key bigint NOT NULL,
    message_id text NOT NULL,
    tenant text NOT NULL,
    owner text NOT NULL,
    agent text NOT NULL,
    run_id text,
    version text,
    score integer NOT NULL,
    comment text,
    updated_at bigint NOT NULL
);
CREATE SEQUENCE public.feedback_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.feedback_key_seq OWNED BY public.feedback.key;
CREATE TABLE public.file_versions (
    agent text NOT NULL,
    version text NOT NULL,
    definition text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE public.firings (
    automation_key bigint NOT NULL,
    number integer NOT NULL,
    due_at bigint NOT NULL,
    created_at bigint NOT NULL,
    outcome text NOT NULL,
    reason text,
    run_id text,
    thread_id text
);
CREATE TABLE public.head_starts (
    tenant text NOT NULL,
    priority integer NOT NULL
);
CREATE TABLE public.held_calls (
    thread_key bigint NOT NULL,
    id text NOT NULL,
    replies text,
    news text NOT NULL
);
CREATE TABLE public.interrupts (
    key bigint NOT NULL,
    id text NOT NULL,
    thread_key bigint NOT NULL,
    run_key bigint NOT NULL,
    turn bigint NOT NULL,
    version text NOT NULL,
    body text NOT NULL,
    status text NOT NULL,
    payload text,
    answered_by text,
    resumed_by bigint,
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    requester text,
    signature text,
    wait text,
    tenant text,
    approvers text,
    expired boolean DEFAULT false NOT NULL
);
CREATE SEQUENCE public.interrupts_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.interrupts_key_seq OWNED BY public.interrupts.key;
CREATE TABLE public.knowledge_documents (
    key bigint NOT NULL,
    shelf_key bigint NOT NULL,
    content_id text NOT NULL,
    status text NOT NULL,
    problem text,
    language text NOT NULL,
    passages integer NOT NULL,
    revision bigint NOT NULL,
    unused_since bigint,
    data bytea
);
CREATE SEQUENCE public.knowledge_documents_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.knowledge_documents_key_seq OWNED BY public.knowledge_documents.key;
CREATE TABLE public.knowledge_embeddings (
    key bigint NOT NULL,
    document_key bigint NOT NULL,
    model text NOT NULL,
    done integer NOT NULL,
    problem text,
    unused_since bigint
);
CREATE SEQUENCE public.knowledge_embeddings_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.knowledge_embeddings_key_seq OWNED BY public.knowledge_embeddings.key;
CREATE TABLE public.knowledge_passages (
    document_key bigint NOT NULL,
    "position" integer NOT NULL,
    digest text NOT NULL,
    terms bytea NOT NULL,
    anchor text NOT NULL,
    heading text NOT NULL,
    text text NOT NULL
);
CREATE TABLE public.knowledge_shelves (
    key bigint NOT NULL,
    tenant text NOT NULL,
    agent text NOT NULL,
    name text NOT NULL,
    revision bigint NOT NULL,
    removals bigint NOT NULL,
    problem text,
    retry_at bigint NOT NULL
);
CREATE SEQUENCE public.knowledge_shelves_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.knowledge_shelves_key_seq OWNED BY public.knowledge_shelves.key;
CREATE TABLE public.last_commits (
    session text NOT NULL,
    number bigint NOT NULL,
    written_at bigint NOT NULL
);
CREATE TABLE public.ledger (
    run_key bigint NOT NULL,
    id text NOT NULL,
    tenant text NOT NULL,
    owner text NOT NULL,
    agent text NOT NULL,
    model text NOT NULL,
    purpose text NOT NULL,
    status text NOT NULL,
    estimated boolean NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    reasoning_tokens bigint NOT NULL,
    cached_input_tokens bigint NOT NULL,
    cache_write_input_tokens bigint NOT NULL,
    cost_usd double precision,
    reserved_usd double precision,
    reserved_tokens bigint,
    output_price double precision,
    after_event integer,
    executor text,
    created_at bigint NOT NULL,
    ended_at bigint
);
CREATE TABLE public.memories (
    key bigint NOT NULL,
    id text NOT NULL,
    tenant text NOT NULL,
    agent text NOT NULL,
    owner text NOT NULL,
    shared boolean NOT NULL,
    kind text NOT NULL,
    text text NOT NULL,
    digest text NOT NULL,
    source text NOT NULL,
    source_id text,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    promoted boolean DEFAULT false NOT NULL,
    masked_through bigint DEFAULT '0'::bigint NOT NULL
);
CREATE SEQUENCE public.memories_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.memories_key_seq OWNED BY public.memories.key;
CREATE TABLE public.messages (
    thread_key bigint NOT NULL,
    seq integer NOT NULL,
    parent integer NOT NULL,
    id text NOT NULL,
    digest text NOT NULL,
    lineage text NOT NULL,
    run_key bigint,
    turn bigint,
    body text NOT NULL,
    private text,
    author text,
    run_id text,
    created_at bigint
);
CREATE TABLE public.perdure_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.preferences (
    tenant text NOT NULL,
    owner text NOT NULL,
    agent text NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.prompts (
    thread_key bigint NOT NULL,
    digest text NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.replica_agents (
    agent text NOT NULL,
    replica text NOT NULL,
    version text NOT NULL,
    joined_at bigint NOT NULL,
    left_at bigint
);
CREATE TABLE public.replicas (
    id text NOT NULL,
    seen_at bigint NOT NULL
);
CREATE TABLE public.revocations (
    owner text NOT NULL,
    tenant text NOT NULL,
    admin boolean NOT NULL,
    roles text
);
CREATE TABLE public.run_events (
    run_key bigint NOT NULL,
    seq integer NOT NULL,
    type text NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.run_labels (
    label text NOT NULL,
    of_key bigint NOT NULL
);
CREATE TABLE public.runs (
    key bigint NOT NULL,
    tenant text NOT NULL,
    id text NOT NULL,
    owner text NOT NULL,
    admin boolean NOT NULL,
    thread_key bigint NOT NULL,
    agent text NOT NULL,
    version text NOT NULL,
    parent bigint,
    status text NOT NULL,
    background boolean NOT NULL,
    inbox boolean NOT NULL,
    executor text,
    epoch integer NOT NULL,
    enqueued boolean NOT NULL,
    crashes integer NOT NULL,
    cancelling boolean NOT NULL,
    tailored boolean NOT NULL,
    options text NOT NULL,
    input text,
    start_head integer,
    outcome text,
    created_at bigint NOT NULL,
    ended_at bigint,
    thread_owner text,
    yielding boolean,
    priority integer,
    awaits text,
    blocked boolean DEFAULT false NOT NULL,
    roles text,
    continues bigint
);
CREATE SEQUENCE public.runs_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.runs_key_seq OWNED BY public.runs.key;
CREATE TABLE public.sealed_values (
    key bigint NOT NULL,
    tenant text NOT NULL,
    owner text NOT NULL,
    agent text NOT NULL,
    name text NOT NULL,
    key_id text NOT NULL,
    sealed text NOT NULL,
    expires_at bigint
);
CREATE SEQUENCE public.sealed_values_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.sealed_values_key_seq OWNED BY public.sealed_values.key;
CREATE TABLE public.secret_agents (
    secret_key bigint NOT NULL,
    agent text NOT NULL,
    lent boolean NOT NULL,
    urls text NOT NULL
);
CREATE TABLE public.secrets (
    key bigint NOT NULL,
    tenant text NOT NULL,
    owner text NOT NULL,
    name text NOT NULL,
    admin boolean NOT NULL,
    key_id text NOT NULL,
    sealed text NOT NULL,
    updated_at bigint NOT NULL
);
CREATE SEQUENCE public.secrets_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.secrets_key_seq OWNED BY public.secrets.key;
CREATE TABLE public.sign_ins (
    owner text NOT NULL,
    tenant text NOT NULL,
    admin boolean NOT NULL,
    roles text
);
CREATE TABLE public.signals (
    tenant text NOT NULL,
    name text NOT NULL,
    payload text NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE public.skill_versions (
    key bigint NOT NULL,
    tenant text NOT NULL,
    agent text NOT NULL,
    owner text NOT NULL,
    name text NOT NULL,
    version integer NOT NULL,
    description text NOT NULL,
    instructions text NOT NULL,
    deleted boolean NOT NULL,
    author text NOT NULL,
    run_id text,
    created_at bigint NOT NULL
);
CREATE SEQUENCE public.skill_versions_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.skill_versions_key_seq OWNED BY public.skill_versions.key;
CREATE TABLE public.stored_agents (
    key bigint NOT NULL,
    tenant text NOT NULL,
    id text NOT NULL,
    owner text NOT NULL,
    latest integer NOT NULL,
    deleted boolean NOT NULL,
    summary text NOT NULL
);
CREATE SEQUENCE public.stored_agents_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.stored_agents_key_seq OWNED BY public.stored_agents.key;
CREATE TABLE public.suspensions (
    key bigint NOT NULL,
    tenant text NOT NULL,
    owner text NOT NULL,
    suspended_by text NOT NULL,
    created_at bigint NOT NULL
);
CREATE SEQUENCE public.suspensions_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.suspensions_key_seq OWNED BY public.suspensions.key;
CREATE TABLE public.task_waits (
    task_key bigint NOT NULL,
    for_key bigint NOT NULL
);
CREATE TABLE public.tasks (
    key bigint NOT NULL,
    tenant text NOT NULL,
    id text NOT NULL,
    owner text NOT NULL,
    agent text NOT NULL,
    title text NOT NULL,
    details text NOT NULL,
    after text NOT NULL,
    checker text,
    wake boolean NOT NULL,
    deadline bigint,
    status text NOT NULL,
    round integer NOT NULL,
    wake_failed boolean NOT NULL,
    ready_at bigint NOT NULL,
    thread_id text,
    note text,
    result text,
    reason text,
    fix text,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);
CREATE SEQUENCE public.tasks_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.tasks_key_seq OWNED BY public.tasks.key;
CREATE TABLE public.thread_grants (
    thread_key bigint NOT NULL,
    person text NOT NULL,
    level text NOT NULL
);
CREATE TABLE public.thread_labels (
    label text NOT NULL,
    of_key bigint NOT NULL
);
CREATE TABLE public.threads (
    key bigint NOT NULL,
    tenant text NOT NULL,
    id text NOT NULL,
    owner text NOT NULL,
    agent text NOT NULL,
    title text NOT NULL,
    pinned integer,
    parent bigint,
    root bigint,
    head integer NOT NULL,
    size integer NOT NULL,
    state text,
    carry text,
    waiting text,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    pinned_file text,
    metadata text
);
CREATE SEQUENCE public.threads_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.threads_key_seq OWNED BY public.threads.key;
CREATE TABLE public.waits (
    key bigint NOT NULL,
    id text NOT NULL,
    thread_key bigint NOT NULL,
    top bigint NOT NULL,
    tenant text NOT NULL,
    run_key bigint NOT NULL,
    message_id text NOT NULL,
    call_id text NOT NULL,
    tool text NOT NULL,
    arguments text NOT NULL,
    fingerprints text NOT NULL,
    intent text,
    awaits text NOT NULL,
    status text NOT NULL,
    news text,
    failures integer NOT NULL,
    due_at bigint,
    created_at bigint NOT NULL
);
CREATE SEQUENCE public.waits_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.waits_key_seq OWNED BY public.waits.key;
CREATE TABLE public.webhook_deliveries (
    key bigint NOT NULL,
    id text NOT NULL,
    event_id text NOT NULL,
    endpoint text NOT NULL,
    host text NOT NULL,
    tenant text NOT NULL,
    owner text,
    type text NOT NULL,
    body text NOT NULL,
    attempts integer NOT NULL,
    error text,
    due_at bigint,
    tried_until bigint NOT NULL,
    created_at bigint NOT NULL
);
CREATE SEQUENCE public.webhook_deliveries_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.webhook_deliveries_key_seq OWNED BY public.webhook_deliveries.key;
ALTER TABLE ONLY public.audit_log ALTER COLUMN key SET DEFAULT nextval('public.audit_log_key_seq'::regclass);
ALTER TABLE ONLY public.automations ALTER COLUMN key SET DEFAULT nextval('public.automations_key_seq'::regclass);
ALTER TABLE ONLY public.context_files ALTER COLUMN key SET DEFAULT nextval('public.context_files_key_seq'::regclass);
ALTER TABLE ONLY public.earlier_calls ALTER COLUMN key SET DEFAULT nextval('public.earlier_calls_key_seq'::regclass);
ALTER TABLE ONLY public.erasures ALTER COLUMN key SET DEFAULT nextval('public.erasures_key_seq'::regclass);
ALTER TABLE ONLY public.feedback ALTER COLUMN key SET DEFAULT nextval('public.feedback_key_seq'::regclass);
ALTER TABLE ONLY public.interrupts ALTER COLUMN key SET DEFAULT nextval('public.interrupts_key_seq'::regclass);
ALTER TABLE ONLY public.knowledge_documents ALTER COLUMN key SET DEFAULT nextval('public.knowledge_documents_key_seq'::regclass);
ALTER TABLE ONLY public.knowledge_embeddings ALTER COLUMN key SET DEFAULT nextval('public.knowledge_embeddings_key_seq'::regclass);
ALTER TABLE ONLY public.knowledge_shelves ALTER COLUMN key SET DEFAULT nextval('public.knowledge_shelves_key_seq'::regclass);
ALTER TABLE ONLY public.memories ALTER COLUMN key SET DEFAULT nextval('public.memories_key_seq'::regclass);
ALTER TABLE ONLY public.runs ALTER COLUMN key SET DEFAULT nextval('public.runs_key_seq'::regclass);
ALTER TABLE ONLY public.sealed_values ALTER COLUMN key SET DEFAULT nextval('public.sealed_values_key_seq'::regclass);
ALTER TABLE ONLY public.secrets ALTER COLUMN key SET DEFAULT nextval('public.secrets_key_seq'::regclass);
ALTER TABLE ONLY public.skill_versions ALTER COLUMN key SET DEFAULT nextval('public.skill_versions_key_seq'::regclass);
ALTER TABLE ONLY public.stored_agents ALTER COLUMN key SET DEFAULT nextval('public.stored_agents_key_seq'::regclass);
ALTER TABLE ONLY public.suspensions ALTER COLUMN key SET DEFAULT nextval('public.suspensions_key_seq'::regclass);
ALTER TABLE ONLY public.tasks ALTER COLUMN key SET DEFAULT nextval('public.tasks_key_seq'::regclass);
ALTER TABLE ONLY public.threads ALTER COLUMN key SET DEFAULT nextval('public.threads_key_seq'::regclass);
ALTER TABLE ONLY public.waits ALTER COLUMN key SET DEFAULT nextval('public.waits_key_seq'::regclass);
ALTER TABLE ONLY public.webhook_deliveries ALTER COLUMN key SET DEFAULT nextval('public.webhook_deliveries_key_seq'::regclass);
INSERT INTO public.actions VALUES (1, 'fb7f6a5a-c633-5663-b10d-c2979c55951b', 'bank', 'once', 'write', 'done', 0, 1, '"6327b9d8517946859b78bd38d6c0a0f3"', NULL, 1798695440587);
INSERT INTO public.actions VALUES (1, 'fb7f6a5a-c633-5663-b10d-c2979c55951b', 'paid:50', 'signal', 'read', 'waiting', 1, 0, NULL, NULL, 1798695440595);
INSERT INTO public.agent_versions VALUES (1, 1, 'Answer in verse.', 'ann', 1798695437904);
INSERT INTO public.api_keys VALUES ('pdk_1c1e3f02', '0f5b1ad73c31c892badcc92c5c98af986bf079abe6d589fd3ca98510312eef70', 'default', 'ann', true, 1798695437286, '[]');
INSERT INTO public.api_keys VALUES ('pdk_663465a0', '78cf370050eb0b90bbbb565646758352ae2657b7510b70df6694f43323bd61cb', 'acme', 'bob', true, 1798695439762, '[]');
INSERT INTO public.audit_log VALUES (1, 'default', '(operator)', 'key.create', 'pdk_1c1e3f02', '{"user":"ann","admin":true}', 1798695437289);
INSERT INTO public.audit_log VALUES (2, 'default', 'ann', 'secret.put', 'BANK', '{"agents":["assistant"],"lend":[]}', 1798695437854);
INSERT INTO public.audit_log VALUES (3, 'default', 'ann', 'agent.create', 'poet', '{"version":"1"}', 1798695437909);
INSERT INTO public.audit_log VALUES (4, 'default', 'ann', 'task.create', '431e5e98-279d-4e50-bbd0-043817003ba9', '{"agent":"assistant"}', 1798695438012);
INSERT INTO public.audit_log VALUES (5, 'default', 'ann', 'automation.create', '304c60f3-f6cf-41d4-b2b7-cdf9a353fb07', '{"agent":"poet"}', 1798695438086);
INSERT INTO public.audit_log VALUES (6, 'acme', '(operator)', 'key.create', 'pdk_663465a0', '{"user":"bob","admin":true}', 1798695439766);
INSERT INTO public.audit_log VALUES (7, 'acme', 'bob', 'agent.upload', 'support', '{"path":"hours.md"}', 1798695440189);
INSERT INTO public.audit_log VALUES (8, 'acme', 'bob', 'run.start', 'e8357c09-f255-465c-a246-626d215752e7', '{"agent":"support","version":"2a55cb063a3a3fe8","threadId":"signal"}', 1798695440429);
INSERT INTO public.audit_log VALUES (9, 'acme', 'bob', 'run.start', '0e7c31f3-d0eb-4d00-967e-6473387c68c8', '{"agent":"support","version":"2a55cb063a3a3fe8","threadId":"approver"}', 1798695440640);
INSERT INTO public.audit_log VALUES (10, 'acme', 'bob', 'signal.send', 'paid:250', '{}', 1798695440697);
INSERT INTO public.audit_log VALUES (11, 'acme', 'bob', 'run.start', '6f12a85b-fbc4-4d3d-a998-04a0685314da', '{"agent":"support","version":"2a55cb063a3a3fe8","threadId":"doubt"}', 1798695440709);
INSERT INTO public.audit_log VALUES (12, 'default', 'ann', 'run.start', 'finished', '{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"finished"}', 1798695440817);
INSERT INTO public.audit_log VALUES (13, 'default', 'ann', 'run.start', 'waiting', '{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"waiting"}', 1798695440880);
INSERT INTO public.audit_log VALUES (14, 'default', 'ann', 'run.start', 'flying', '{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"flying"}', 1798695440939);
INSERT INTO public.audit_log VALUES (15, 'default', 'ann', 'run.start', 'queued', '{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"flying"}', 1798695440983);
INSERT INTO public.automations VALUES (1, 'default', '304c60f3-f6cf-41d4-b2b7-cdf9a353fb07', 'ann', 'poet', 'Rhyme', '{}', NULL, 4922899200000, 'UTC', 'active', 4922899200000, 0, NULL, NULL, 1798695438082, NULL);
INSERT INTO public.checkpoints VALUES (1, '{"clock":1798695440432,"turn":1,"step":1,"calls":0,"started":["call_1"],"intents":{"call_1":{"effect":"durable","id":"fb7f6a5a-c633-5663-b10d-c2979c55951b","tool":"settle","repeats":null,"fingerprints":["3cd5dc7e757a50ce"],"cut":[],"ran_seconds":0.006124777000877657,"done":["bank"],"done_count":1,"wrote":true}},"paused":false,"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null,"cache_write_1h_input_tokens":0}},"billed":["lnky71Ij"],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.432Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.432Z"},"model":"scripted/test"},"private":{}}');
INSERT INTO public.checkpoints VALUES (2, '{"clock":1798695440641,"turn":2,"step":0,"calls":0,"started":[],"intents":{},"paused":false,"usage":{},"billed":[],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.641Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.641Z"}},"private":{}}');
INSERT INTO public.checkpoints VALUES (6, '{"clock":1798695440940,"turn":6,"step":1,"calls":1,"started":[],"intents":{},"paused":false,"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null,"cache_write_1h_input_tokens":0}},"billed":["IIitw_4s"],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.940Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.940Z"},"model":"scripted/test"},"private":{}}');
INSERT INTO public.checkpoints VALUES (3, '{"clock":1798695440710,"turn":3,"step":1,"calls":1,"started":[],"intents":{},"paused":false,"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null,"cache_write_1h_input_tokens":0}},"billed":["hrjijaxa"],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.710Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.710Z"},"model":"scripted/test"},"private":{}}');
INSERT INTO public.checkpoints VALUES (4, '{"clock":1798695440821,"turn":4,"step":1,"calls":1,"started":[],"intents":{},"paused":false,"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null,"cache_write_1h_input_tokens":0}},"billed":["PlhzrwD1"],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.821Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.821Z"},"model":"scripted/test"},"private":{}}');
INSERT INTO public.checkpoints VALUES (5, '{"clock":1798695440881,"turn":5,"step":0,"calls":0,"started":[],"intents":{},"paused":false,"usage":{},"billed":[],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.881Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.881Z"}},"private":{}}');
INSERT INTO public.compatibility VALUES ('0021', '0012');
INSERT INTO public.context_files VALUES (1, 'acme', 'support', 'hours.md', NULL, 16, 'bob', 1798695440188, 'We open at nine.', NULL, '4a0ba6d4db9ae0a92fac1fa5be0bb5ad97c9870708fd92c93648825cdbfb6b67');
INSERT INTO public.earlier_calls VALUES (1, 3, 'ff10f160-b153-5ce8-93a2-0733a45fd26d', 'wire', 'write', '["356175c381581274"]', 'unknown', false, false, '{"to":"Eve"}', 'bob', '6f12a85b-fbc4-4d3d-a998-04a0685314da', NULL, 1798695440727);
INSERT INTO public.feedback VALUES (1, 3, 'f9a6cc02-52d3-4aa9-9111-632b4da5c651', 'acme', 'bob', 'support', '6f12a85b-fbc4-4d3d-a998-04a0685314da', '2a55cb063a3a3fe8', -1, NULL, 1798695440792);
INSERT INTO public.file_versions VALUES ('assistant', '3d7c938d0c7b96c3', '{"keys":{"id":"assistant","system":"Be brief.","tools":["pay","refund"],"remember":true},"restrictions":{"denied_tools":[],"denied_calls":[],"asked_calls":[],"allow_lists":[],"read_only":false,"writes_ask":false,"max_steps":null,"url_scopes":[],"run_cost_usd":null,"thread_cost_usd":null}}', 1798695435335);
INSERT INTO public.file_versions VALUES ('support', '2a55cb063a3a3fe8', '{"keys":{"id":"support","system":"Help.","tools":["settle","wire"]},"restrictions":{"denied_tools":[],"denied_calls":[],"asked_calls":[],"allow_lists":[],"read_only":false,"writes_ask":false,"max_steps":null,"url_scopes":[],"run_cost_usd":null,"thread_cost_usd":null}}', 1798695435335);
INSERT INTO public.interrupts VALUES (1, 'b6bd1c34-7724-56bd-b284-6d3e9830c7a8', 2, 2, 0, '2a55cb063a3a3fe8', '{"id":"b6bd1c34-7724-56bd-b284-6d3e9830c7a8","reason":"tool_call","message":"Allow settle?","toolCallId":"call_2","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"}},"required":["approved"]},"expiresAt":"2126-12-07T05:37:20.651Z","metadata":{"tool":"settle","arguments":{"amount":250},"parameters":{"additionalProperties":false,"properties":{"amount":{"type":"integer"}},"required":["amount"],"type":"object"},"requester":"bob"}}', 'open', NULL, NULL, NULL, 1798695440651, 4952295440651, 'bob', 'f4186d7fe02632f9', '5a43956c-bf5a-52e5-a002-c8b4d511f107', 'acme', '{"function": null, "of_unknown_outcome": false, "roles": [["manager"]]}', false);
INSERT INTO public.interrupts VALUES (2, '4e2f8f2d-f15b-5dec-81a3-c71bf8402395', 5, 5, 5, '3d7c938d0c7b96c3', '{"id":"4e2f8f2d-f15b-5dec-81a3-c71bf8402395","reason":"tool_call","message":"Allow refund?","toolCallId":"call_5","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-07T05:37:20.899Z","metadata":{"tool":"refund","arguments":{"to":"Cy"},"parameters":{"additionalProperties":false,"properties":{"to":{"type":"string"}},"required":["to"],"type":"object"},"requester":"ann"}}', 'open', NULL, NULL, NULL, 1798695440900, 4952295440899, 'ann', '30980dd48fc8a5b8', NULL, 'default', NULL, false);
INSERT INTO public.knowledge_documents VALUES (1, 1, '1.1:markdown:4a0ba6d4db9ae0a92fac1fa5be0bb5ad97c9870708fd92c93648825cdbfb6b67', 'ready', NULL, 'english', 1, 2, NULL, NULL);
INSERT INTO public.knowledge_passages VALUES (1, 0, '76ad40ea7d5980ae', '\x020000000000000001014177adc5af0d0196093bfd41cf91', '', '', 'We open at nine.');
INSERT INTO public.knowledge_shelves VALUES (1, 'acme', 'support', '', 2, 0, NULL, 0);
INSERT INTO public.last_commits VALUES ('0494ebb9-2389-4294-950e-460444ec6458', 4, 1798695435341);
INSERT INTO public.last_commits VALUES ('d2f2377d-02a4-4629-98b6-ee6182824644', 2, 1798695437286);
INSERT INTO public.last_commits VALUES ('4ad7e617-7232-4367-adbb-94e1207ce357', 2, 1798695439761);
INSERT INTO public.last_commits VALUES ('41d3b928-116b-46b9-9b0e-ad472e6e4bf5', 2, 1798695440634);
INSERT INTO public.last_commits VALUES ('bd1ef7c4-8c23-4ffc-b945-007d6979e690', 13, 1798695440879);
INSERT INTO public.last_commits VALUES ('39224138-bbed-4872-ab57-328c0ccc02ab', 4, 1798695440906);
INSERT INTO public.last_commits VALUES ('b8f0aee8-75b5-4a49-a49e-a3d6364bd7cb', 2, 1798695440970);
INSERT INTO public.ledger VALUES (1, 'lnky71Ij', 'acme', 'bob', 'support', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 3, 'c404c7b3-a5d7-4c10-9060-e2f2088da277', 1798695440530, 1798695440538);
INSERT INTO public.ledger VALUES (2, '4nWBhg6M', 'acme', 'bob', 'support', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 3, 'c404c7b3-a5d7-4c10-9060-e2f2088da277', 1798695440646, 1798695440650);
INSERT INTO public.ledger VALUES (3, 'hrjijaxa', 'acme', 'bob', 'support', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 3, 'c404c7b3-a5d7-4c10-9060-e2f2088da277', 1798695440712, 1798695440714);
INSERT INTO public.ledger VALUES (3, 'ZyZciU9r', 'acme', 'bob', 'support', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 9, 'c404c7b3-a5d7-4c10-9060-e2f2088da277', 1798695440734, 1798695440736);
INSERT INTO public.ledger VALUES (4, 'PlhzrwD1', 'default', 'ann', 'assistant', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 3, 'c404c7b3-a5d7-4c10-9060-e2f2088da277', 1798695440836, 1798695440848);
INSERT INTO public.ledger VALUES (4, 'p81R_Ncz', 'default', 'ann', 'assistant', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 9, 'c404c7b3-a5d7-4c10-9060-e2f2088da277', 1798695440868, 1798695440872);
INSERT INTO public.ledger VALUES (5, 'FDz_CSfP', 'default', 'ann', 'assistant', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 3, 'c404c7b3-a5d7-4c10-9060-e2f2088da277', 1798695440890, 1798695440899);
INSERT INTO public.ledger VALUES (6, 'IIitw_4s', 'default', 'ann', 'assistant', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 3, 'c404c7b3-a5d7-4c10-9060-e2f2088da277', 1798695440947, 1798695440950);
INSERT INTO public.ledger VALUES (6, 'epMYzHFC', 'default', 'ann', 'assistant', 'scripted/test', 'step', 'running', true, 433, 0, 0, 0, 0, NULL, NULL, 128000, NULL, 9, 'c404c7b3-a5d7-4c10-9060-e2f2088da277', 1798695440962, NULL);
INSERT INTO public.memories VALUES (1, '53c883a9-9432-4420-87d3-6f4be94b98fd', 'default', 'assistant', 'ann', false, 'fact', 'Ann likes tea.', 'bd56e5c01309baec', 'api', NULL, 1798695437963, 1798695437963, false, 0);
INSERT INTO public.messages VALUES (1, 1, 0, '2a8ca666-ee72-4454-8ca1-516ada1edd52', 'b8ae96f2bbc5e636', '0d48518662566134', 1, 1, '{"id":"2a8ca666-ee72-4454-8ca1-516ada1edd52","role":"user","content":"Settle"}', NULL, 'bob', 'e8357c09-f255-465c-a246-626d215752e7', 1798695440432);
INSERT INTO public.messages VALUES (1, 2, 1, 'c266120d-fc8f-45cd-bac3-40e45cb17dde', '', '0d48518662566134', 1, 1, '{"id":"c266120d-fc8f-45cd-bac3-40e45cb17dde","role":"assistant","content":"","tool_calls":[["call_1","settle","{\"amount\": 50}"]]}', '{"prompt":"36cd0711ee85ec37","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T05:37:20.432Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T05:37:20.432Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}', 'support', 'e8357c09-f255-465c-a246-626d215752e7', 1798695440539);
INSERT INTO public.messages VALUES (1, 3, 2, 'e5dba724-354b-4f6c-99bd-cb6a497fc2be', '', '0d48518662566134', 1, 1, '{"id":"e5dba724-354b-4f6c-99bd-cb6a497fc2be","role":"tool","content":"This call has not finished. It waits for the signal ''paid:50''. These of its actions are done: bank. It goes on by itself, and you will be given its result. Do not make it again.","tool_call_id":"call_1","waiting":true}', NULL, 'support', 'e8357c09-f255-465c-a246-626d215752e7', 1798695440598);
INSERT INTO public.messages VALUES (2, 1, 0, 'cee52210-3cce-4aff-b3bc-bf67213cd3fa', 'b8ae96f2bbc5e636', 'dfebe26183035cd7', 2, 2, '{"id":"cee52210-3cce-4aff-b3bc-bf67213cd3fa","role":"user","content":"Settle"}', NULL, 'bob', '0e7c31f3-d0eb-4d00-967e-6473387c68c8', 1798695440641);
INSERT INTO public.messages VALUES (2, 2, 1, '1feae811-4950-465b-9553-90733a39993e', '', 'dfebe26183035cd7', 2, 2, '{"id":"1feae811-4950-465b-9553-90733a39993e","role":"assistant","content":"","tool_calls":[["call_2","settle","{\"amount\": 250}"]]}', '{"prompt":"36cd0711ee85ec37","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T05:37:20.641Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T05:37:20.641Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}', 'support', '0e7c31f3-d0eb-4d00-967e-6473387c68c8', 1798695440651);
INSERT INTO public.messages VALUES (2, 3, 2, '721d5acc-1952-43a2-88f4-aa4c54521f1c', '', 'dfebe26183035cd7', 2, 2, '{"id":"721d5acc-1952-43a2-88f4-aa4c54521f1c","role":"tool","content":"This call has not finished. It waits for a person''s approval of settle (until 2126-12-07T05:37:20.651Z). It goes on by itself, and you will be given its result. Do not make it again.","tool_call_id":"call_2","waiting":true}', NULL, 'support', '0e7c31f3-d0eb-4d00-967e-6473387c68c8', 1798695440651);
INSERT INTO public.messages VALUES (3, 1, 0, '1b6463b2-1bd8-4a00-9fb4-427634e496be', 'dc124cd4775ac7e0', '5eb755421a5eddb2', 3, 3, '{"id":"1b6463b2-1bd8-4a00-9fb4-427634e496be","role":"user","content":"Wire Eve"}', NULL, 'bob', '6f12a85b-fbc4-4d3d-a998-04a0685314da', 1798695440710);
INSERT INTO public.messages VALUES (3, 2, 1, 'f235004b-94d0-4e7a-99e9-dd928734d7d9', '', '5eb755421a5eddb2', 3, 3, '{"id":"f235004b-94d0-4e7a-99e9-dd928734d7d9","role":"assistant","content":"","tool_calls":[["call_3","wire","{\"to\": \"Eve\"}"]]}', '{"prompt":"36cd0711ee85ec37","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T05:37:20.710Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T05:37:20.710Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}', 'support', '6f12a85b-fbc4-4d3d-a998-04a0685314da', 1798695440714);
INSERT INTO public.messages VALUES (3, 3, 2, '49cb2397-e8cb-4abc-9dcf-29d209dc0c20', '', '5eb755421a5eddb2', 3, 3, '{"id":"49cb2397-e8cb-4abc-9dcf-29d209dc0c20","role":"tool","content":"The line broke. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","tool_call_id":"call_3","failed":true,"unknown":true}', NULL, 'support', '6f12a85b-fbc4-4d3d-a998-04a0685314da', 1798695440724);
INSERT INTO public.messages VALUES (3, 4, 3, 'f9a6cc02-52d3-4aa9-9111-632b4da5c651', '', '5eb755421a5eddb2', 3, 3, '{"id":"f9a6cc02-52d3-4aa9-9111-632b4da5c651","role":"assistant","content":"I cannot tell."}', '{"prompt":"36cd0711ee85ec37"}', 'support', '6f12a85b-fbc4-4d3d-a998-04a0685314da', 1798695440736);
INSERT INTO public.messages VALUES (4, 1, 0, 'fe509a84-f07c-495d-8977-9dffc0998ba8', '9ef5f7dc362a0e2c', 'd4a06af7b6986f06', 4, 4, '{"id":"fe509a84-f07c-495d-8977-9dffc0998ba8","role":"user","content":"Pay Bob"}', NULL, 'ann', 'finished', 1798695440821);
INSERT INTO public.messages VALUES (4, 2, 1, '44e4b716-c067-4244-89cf-147065f3f03d', '', 'd4a06af7b6986f06', 4, 4, '{"id":"44e4b716-c067-4244-89cf-147065f3f03d","role":"assistant","content":"","tool_calls":[["call_4","pay","{\"to\": \"Bob\"}"]]}', '{"prompt":"c612beb945f3bf66","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T05:37:20.821Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T05:37:20.821Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}', 'assistant', 'finished', 1798695440848);
INSERT INTO public.messages VALUES (4, 3, 2, '097528d1-7534-4ec1-8b43-5ae8a3bde501', '', 'd4a06af7b6986f06', 4, 4, '{"id":"097528d1-7534-4ec1-8b43-5ae8a3bde501","role":"tool","content":"Paid Bob.","tool_call_id":"call_4"}', '{"receipt":{"id":"232d800c-2d01-5084-985a-8034834d3fea","tool":"pay","fingerprints":["d7b8b7f036813a5d"],"effect":"write"}}', 'assistant', 'finished', 1798695440858);
INSERT INTO public.messages VALUES (4, 4, 3, '10a060f9-8c8a-45a8-a0a7-bb2f76e14d70', '', 'd4a06af7b6986f06', 4, 4, '{"id":"10a060f9-8c8a-45a8-a0a7-bb2f76e14d70","role":"assistant","content":"Bob is paid."}', '{"prompt":"c612beb945f3bf66"}', 'assistant', 'finished', 1798695440872);
INSERT INTO public.messages VALUES (5, 1, 0, '75ebcbbd-62a3-4ef3-a659-4f3f4cfdd8d3', '20ebf3633b50b3dc', 'eebca86dc8c9979a', 5, 5, '{"id":"75ebcbbd-62a3-4ef3-a659-4f3f4cfdd8d3","role":"user","content":"Refund Cy"}', NULL, 'ann', 'waiting', 1798695440881);
INSERT INTO public.messages VALUES (5, 2, 1, '6dc8a0ec-30ab-4391-befb-5ccb62f7a22a', '', 'eebca86dc8c9979a', 5, 5, '{"id":"6dc8a0ec-30ab-4391-befb-5ccb62f7a22a","role":"assistant","content":"","tool_calls":[["call_5","refund","{\"to\": \"Cy\"}"]]}', '{"prompt":"c612beb945f3bf66","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T05:37:20.881Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T05:37:20.881Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}', 'assistant', 'waiting', 1798695440899);
INSERT INTO public.messages VALUES (6, 1, 0, 'df429ad4-57ad-4ad3-8e49-e0cd8aba1f80', 'c89560c1d4e1fba8', '1b898b9d7e717e63', 6, 6, '{"id":"df429ad4-57ad-4ad3-8e49-e0cd8aba1f80","role":"user","content":"Pay Di"}', NULL, 'ann', 'flying', 1798695440940);
INSERT INTO public.messages VALUES (6, 2, 1, '8482e58a-2cca-4b82-8508-1c506bf2a858', '', '1b898b9d7e717e63', 6, 6, '{"id":"8482e58a-2cca-4b82-8508-1c506bf2a858","role":"assistant","content":"","tool_calls":[["call_6","pay","{\"to\": \"Di\"}"]]}', '{"prompt":"c612beb945f3bf66","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T05:37:20.940Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T05:37:20.940Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}', 'assistant', 'flying', 1798695440951);
INSERT INTO public.messages VALUES (6, 3, 2, 'dae0bb68-7cd8-44bb-97e1-37d00bb20ef3', '', '1b898b9d7e717e63', 6, 6, '{"id":"dae0bb68-7cd8-44bb-97e1-37d00bb20ef3","role":"tool","content":"Paid Di.","tool_call_id":"call_6"}', '{"receipt":{"id":"39a4806a-4739-5c08-a50b-7a42025cc32a","tool":"pay","fingerprints":["16cb0552825a93f6"],"effect":"write"}}', 'assistant', 'flying', 1798695440958);
INSERT INTO public.perdure_version VALUES ('0021');
INSERT INTO public.prompts VALUES (1, '36cd0711ee85ec37', '{"system":["Help.","You have documents. Use search_knowledge when they may bear on a request.","You have context files, which you can search and read when they may bear on a request: [\"hours.md\"]."],"quoted":[],"tools":["settle","wire","list_context_files","search_context_files","read_context_file","search_knowledge"]}');
INSERT INTO public.prompts VALUES (2, '36cd0711ee85ec37', '{"system":["Help.","You have documents. Use search_knowledge when they may bear on a request.","You have context files, which you can search and read when they may bear on a request: [\"hours.md\"]."],"quoted":[],"tools":["settle","wire","list_context_files","search_context_files","read_context_file","search_knowledge"]}');
INSERT INTO public.prompts VALUES (3, '36cd0711ee85ec37', '{"system":["Help.","You have documents. Use search_knowledge when they may bear on a request.","You have context files, which you can search and read when they may bear on a request: [\"hours.md\"]."],"quoted":[],"tools":["settle","wire","list_context_files","search_context_files","read_context_file","search_knowledge"]}');
INSERT INTO public.prompts VALUES (4, 'c612beb945f3bf66', '{"system":["Be brief."],"quoted":[],"tools":["pay","refund","remember","recall","forget"]}');
INSERT INTO public.prompts VALUES (5, 'c612beb945f3bf66', '{"system":["Be brief."],"quoted":[],"tools":["pay","refund","remember","recall","forget"]}');
INSERT INTO public.prompts VALUES (6, 'c612beb945f3bf66', '{"system":["Be brief."],"quoted":[],"tools":["pay","refund","remember","recall","forget"]}');
INSERT INTO public.replica_agents VALUES ('assistant', 'c404c7b3-a5d7-4c10-9060-e2f2088da277', '3d7c938d0c7b96c3', 1798695435344, NULL);
INSERT INTO public.replica_agents VALUES ('support', 'c404c7b3-a5d7-4c10-9060-e2f2088da277', '2a55cb063a3a3fe8', 1798695435344, NULL);
INSERT INTO public.replicas VALUES ('c404c7b3-a5d7-4c10-9060-e2f2088da277', 1798695440550);
INSERT INTO public.run_events VALUES (1, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"signal","runId":"e8357c09-f255-465c-a246-626d215752e7","protocolVersion":"1.0","timestamp":1798695440432}');
INSERT INTO public.run_events VALUES (1, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T05:37:20.432Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.432Z"},"timestamp":1798695440432}');
INSERT INTO public.run_events VALUES (1, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798695440530}');
INSERT INTO public.run_events VALUES (1, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_1","toolCallName":"settle","parentMessageId":"c266120d-fc8f-45cd-bac3-40e45cb17dde","timestamp":1798695440538}');
INSERT INTO public.run_events VALUES (1, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_1","delta":"{\"amount\": 50}"}');
INSERT INTO public.run_events VALUES (1, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_1","timestamp":1798695440538}');
INSERT INTO public.run_events VALUES (1, 7, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.action","value":{"toolCallId":"call_1","name":"bank","kind":"once","status":"done"},"timestamp":1798695440593}');
INSERT INTO public.run_events VALUES (1, 8, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.action","value":{"toolCallId":"call_1","name":"paid:50","kind":"signal","status":"waiting"},"timestamp":1798695440598}');
INSERT INTO public.run_events VALUES (1, 9, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"e5dba724-354b-4f6c-99bd-cb6a497fc2be","toolCallId":"call_1","role":"tool","content":"This call has not finished. It waits for the signal ''paid:50''. These of its actions are done: bank. It goes on by itself, and you will be given its result. Do not make it again.","metadata":{"failed":false,"outcome":"waiting","waitsFor":[{"kind":"signal","name":"paid:50","until":null}]},"timestamp":1798695440598}');
INSERT INTO public.run_events VALUES (1, 10, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.waiting","value":{"id":"fb7f6a5a-c633-5663-b10d-c2979c55951b","toolCallId":"call_1","tool":"settle","waitsFor":[{"kind":"signal","name":"paid:50","until":null}]},"timestamp":1798695440598}');
INSERT INTO public.run_events VALUES (1, 11, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":8,"stop":"end","responseModel":"test"},"timestamp":1798695440598}');
INSERT INTO public.run_events VALUES (1, 12, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"signal","runId":"e8357c09-f255-465c-a246-626d215752e7","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"amount":50,"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.432Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.432Z"},"model":"scripted/test","waiting":[{"id":"fb7f6a5a-c633-5663-b10d-c2979c55951b","toolCallId":"call_1","tool":"settle","waitsFor":[{"kind":"signal","name":"paid:50","until":null}]}],"costUsd":null},"timestamp":1798695440598}');
INSERT INTO public.run_events VALUES (2, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"approver","runId":"0e7c31f3-d0eb-4d00-967e-6473387c68c8","protocolVersion":"1.0","timestamp":1798695440641}');
INSERT INTO public.run_events VALUES (2, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T05:37:20.641Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.641Z"},"timestamp":1798695440641}');
INSERT INTO public.run_events VALUES (2, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798695440645}');
INSERT INTO public.run_events VALUES (2, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_2","toolCallName":"settle","parentMessageId":"1feae811-4950-465b-9553-90733a39993e","timestamp":1798695440647}');
INSERT INTO public.run_events VALUES (2, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_2","delta":"{\"amount\": 250}"}');
INSERT INTO public.run_events VALUES (2, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_2","timestamp":1798695440650}');
INSERT INTO public.run_events VALUES (2, 7, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"721d5acc-1952-43a2-88f4-aa4c54521f1c","toolCallId":"call_2","role":"tool","content":"This call has not finished. It waits for a person''s approval of settle (until 2126-12-07T05:37:20.651Z). It goes on by itself, and you will be given its result. Do not make it again.","metadata":{"failed":false,"outcome":"waiting","waitsFor":[{"kind":"approval","name":"settle","until":"2126-12-07T05:37:20.651Z","approvalId":"b6bd1c34-7724-56bd-b284-6d3e9830c7a8"}]},"timestamp":1798695440651}');
INSERT INTO public.run_events VALUES (2, 8, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.waiting","value":{"id":"5a43956c-bf5a-52e5-a002-c8b4d511f107","toolCallId":"call_2","tool":"settle","waitsFor":[{"kind":"approval","name":"settle","until":"2126-12-07T05:37:20.651Z","approvalId":"b6bd1c34-7724-56bd-b284-6d3e9830c7a8"}]},"timestamp":1798695440651}');
INSERT INTO public.run_events VALUES (2, 9, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":5,"stop":"end","responseModel":"test"},"timestamp":1798695440651}');
INSERT INTO public.run_events VALUES (2, 10, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"approver","runId":"0e7c31f3-d0eb-4d00-967e-6473387c68c8","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"amount":250,"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.641Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.641Z"},"model":"scripted/test","waiting":[{"id":"5a43956c-bf5a-52e5-a002-c8b4d511f107","toolCallId":"call_2","tool":"settle","waitsFor":[{"kind":"approval","name":"settle","until":"2126-12-07T05:37:20.651Z","approvalId":"b6bd1c34-7724-56bd-b284-6d3e9830c7a8"}]}],"costUsd":null},"timestamp":1798695440651}');
INSERT INTO public.run_events VALUES (3, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"doubt","runId":"6f12a85b-fbc4-4d3d-a998-04a0685314da","protocolVersion":"1.0","timestamp":1798695440710}');
INSERT INTO public.run_events VALUES (3, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T05:37:20.710Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.710Z"},"timestamp":1798695440710}');
INSERT INTO public.run_events VALUES (3, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798695440712}');
INSERT INTO public.run_events VALUES (3, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_3","toolCallName":"wire","parentMessageId":"f235004b-94d0-4e7a-99e9-dd928734d7d9","timestamp":1798695440714}');
INSERT INTO public.run_events VALUES (3, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_3","delta":"{\"to\": \"Eve\"}"}');
INSERT INTO public.run_events VALUES (3, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_3","timestamp":1798695440714}');
INSERT INTO public.run_events VALUES (3, 7, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"49cb2397-e8cb-4abc-9dcf-29d209dc0c20","toolCallId":"call_3","role":"tool","content":"The line broke. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","metadata":{"failed":true,"outcome":"unknown","durationMs":10},"timestamp":1798695440724}');
INSERT INTO public.run_events VALUES (3, 8, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":2,"stop":"end","responseModel":"test"},"timestamp":1798695440725}');
INSERT INTO public.run_events VALUES (3, 9, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798695440730}');
INSERT INTO public.run_events VALUES (3, 10, 'TEXT_MESSAGE_START', '{"type":"TEXT_MESSAGE_START","messageId":"f9a6cc02-52d3-4aa9-9111-632b4da5c651","role":"assistant","timestamp":1798695440736}');
INSERT INTO public.run_events VALUES (3, 11, 'TEXT_MESSAGE_CONTENT', '{"type":"TEXT_MESSAGE_CONTENT","messageId":"f9a6cc02-52d3-4aa9-9111-632b4da5c651","delta":"I cannot tell."}');
INSERT INTO public.run_events VALUES (3, 12, 'TEXT_MESSAGE_END', '{"type":"TEXT_MESSAGE_END","messageId":"f9a6cc02-52d3-4aa9-9111-632b4da5c651","timestamp":1798695440736}');
INSERT INTO public.run_events VALUES (3, 13, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":3,"stop":"end","responseModel":"test"},"timestamp":1798695440736}');
INSERT INTO public.run_events VALUES (3, 14, 'MESSAGES_SNAPSHOT', '{"type":"MESSAGES_SNAPSHOT","head":4,"extra":[],"timestamp":1798695440736}');
INSERT INTO public.run_events VALUES (3, 15, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"doubt","runId":"6f12a85b-fbc4-4d3d-a998-04a0685314da","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.710Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.710Z"},"model":"scripted/test","costUsd":null},"timestamp":1798695440736}');
INSERT INTO public.run_events VALUES (4, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"finished","runId":"finished","protocolVersion":"1.0","timestamp":1798695440821}');
INSERT INTO public.run_events VALUES (4, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T05:37:20.821Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.821Z"},"timestamp":1798695440821}');
INSERT INTO public.run_events VALUES (4, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798695440836}');
INSERT INTO public.run_events VALUES (4, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_4","toolCallName":"pay","parentMessageId":"44e4b716-c067-4244-89cf-147065f3f03d","timestamp":1798695440847}');
INSERT INTO public.run_events VALUES (4, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_4","delta":"{\"to\": \"Bob\"}"}');
INSERT INTO public.run_events VALUES (4, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_4","timestamp":1798695440848}');
INSERT INTO public.run_events VALUES (4, 7, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"097528d1-7534-4ec1-8b43-5ae8a3bde501","toolCallId":"call_4","role":"tool","content":"Paid Bob.","metadata":{"failed":false,"durationMs":10},"timestamp":1798695440858}');
INSERT INTO public.run_events VALUES (4, 8, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":12,"stop":"end","responseModel":"test"},"timestamp":1798695440858}');
INSERT INTO public.run_events VALUES (4, 9, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798695440866}');
INSERT INTO public.run_events VALUES (4, 10, 'TEXT_MESSAGE_START', '{"type":"TEXT_MESSAGE_START","messageId":"10a060f9-8c8a-45a8-a0a7-bb2f76e14d70","role":"assistant","timestamp":1798695440871}');
INSERT INTO public.run_events VALUES (4, 11, 'TEXT_MESSAGE_CONTENT', '{"type":"TEXT_MESSAGE_CONTENT","messageId":"10a060f9-8c8a-45a8-a0a7-bb2f76e14d70","delta":"Bob is paid."}');
INSERT INTO public.run_events VALUES (4, 12, 'TEXT_MESSAGE_END', '{"type":"TEXT_MESSAGE_END","messageId":"10a060f9-8c8a-45a8-a0a7-bb2f76e14d70","timestamp":1798695440872}');
INSERT INTO public.run_events VALUES (4, 13, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":4,"stop":"end","responseModel":"test"},"timestamp":1798695440872}');
INSERT INTO public.run_events VALUES (4, 14, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"finished","runId":"finished","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.821Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.821Z"},"model":"scripted/test","costUsd":null},"timestamp":1798695440872}');
INSERT INTO public.run_events VALUES (5, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"waiting","runId":"waiting","protocolVersion":"1.0","timestamp":1798695440881}');
INSERT INTO public.run_events VALUES (5, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T05:37:20.881Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.881Z"},"timestamp":1798695440881}');
INSERT INTO public.run_events VALUES (5, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798695440890}');
INSERT INTO public.run_events VALUES (5, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_5","toolCallName":"refund","parentMessageId":"6dc8a0ec-30ab-4391-befb-5ccb62f7a22a","timestamp":1798695440899}');
INSERT INTO public.run_events VALUES (5, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_5","delta":"{\"to\": \"Cy\"}"}');
INSERT INTO public.run_events VALUES (5, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_5","timestamp":1798695440899}');
INSERT INTO public.run_events VALUES (5, 7, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":9,"stop":"end","responseModel":"test"},"timestamp":1798695440900}');
INSERT INTO public.run_events VALUES (5, 8, 'MESSAGES_SNAPSHOT', '{"type":"MESSAGES_SNAPSHOT","head":2,"extra":[],"timestamp":1798695440900}');
INSERT INTO public.run_events VALUES (5, 9, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"waiting","runId":"waiting","outcome":{"type":"interrupt","interrupts":[{"id":"4e2f8f2d-f15b-5dec-81a3-c71bf8402395","reason":"tool_call","message":"Allow refund?","toolCallId":"call_5","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-07T05:37:20.899Z","metadata":{"tool":"refund","arguments":{"to":"Cy"},"parameters":{"additionalProperties":false,"properties":{"to":{"type":"string"}},"required":["to"],"type":"object"},"requester":"ann"}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.881Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.881Z"},"model":"scripted/test","costUsd":null},"timestamp":1798695440900}');
INSERT INTO public.run_events VALUES (6, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"flying","runId":"flying","protocolVersion":"1.0","timestamp":1798695440940}');
INSERT INTO public.run_events VALUES (6, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T05:37:20.940Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.940Z"},"timestamp":1798695440940}');
INSERT INTO public.run_events VALUES (6, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798695440947}');
INSERT INTO public.run_events VALUES (6, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_6","toolCallName":"pay","parentMessageId":"8482e58a-2cca-4b82-8508-1c506bf2a858","timestamp":1798695440950}');
INSERT INTO public.run_events VALUES (6, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_6","delta":"{\"to\": \"Di\"}"}');
INSERT INTO public.run_events VALUES (6, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_6","timestamp":1798695440950}');
INSERT INTO public.run_events VALUES (6, 7, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"dae0bb68-7cd8-44bb-97e1-37d00bb20ef3","toolCallId":"call_6","role":"tool","content":"Paid Di.","metadata":{"failed":false,"durationMs":7},"timestamp":1798695440958}');
INSERT INTO public.run_events VALUES (6, 8, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":4,"stop":"end","responseModel":"test"},"timestamp":1798695440958}');
INSERT INTO public.run_events VALUES (6, 9, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798695440960}');
INSERT INTO public.run_events VALUES (6, 10, 'TEXT_MESSAGE_START', '{"type":"TEXT_MESSAGE_START","messageId":"4d2541c1-38b3-4cc6-a9be-ada15807752d","role":"assistant","timestamp":1798695440963}');
INSERT INTO public.run_events VALUES (6, 11, 'TEXT_MESSAGE_CONTENT', '{"type":"TEXT_MESSAGE_CONTENT","messageId":"4d2541c1-38b3-4cc6-a9be-ada15807752d","delta":"Di is"}');
INSERT INTO public.run_labels VALUES ('d7b4903dbf25140d', 1);
INSERT INTO public.run_labels VALUES ('29bd063e4d05759f', 2);
INSERT INTO public.runs VALUES (1, 'acme', 'e8357c09-f255-465c-a246-626d215752e7', 'bob', true, 1, 'support', '2a55cb063a3a3fe8', NULL, 'waiting', false, false, 'c404c7b3-a5d7-4c10-9060-e2f2088da277', 0, false, 0, false, false, '{"metadata":{"amount":50}}', NULL, 1, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.432Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.432Z"},"model":"scripted/test","waiting":[{"id":"fb7f6a5a-c633-5663-b10d-c2979c55951b","toolCallId":"call_1","tool":"settle","waitsFor":[{"kind":"signal","name":"paid:50","until":null}]}]}}', 1798695440419, 1798695440598, 'bob', NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.runs VALUES (2, 'acme', '0e7c31f3-d0eb-4d00-967e-6473387c68c8', 'bob', true, 2, 'support', '2a55cb063a3a3fe8', NULL, 'waiting', false, false, 'c404c7b3-a5d7-4c10-9060-e2f2088da277', 0, false, 0, false, false, '{"metadata":{"amount":250}}', NULL, 1, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.641Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.641Z"},"model":"scripted/test","waiting":[{"id":"5a43956c-bf5a-52e5-a002-c8b4d511f107","toolCallId":"call_2","tool":"settle","waitsFor":[{"kind":"approval","name":"settle","until":"2126-12-07T05:37:20.651Z","approvalId":"b6bd1c34-7724-56bd-b284-6d3e9830c7a8"}]}]}}', 1798695440638, 1798695440651, 'bob', NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.runs VALUES (3, 'acme', '6f12a85b-fbc4-4d3d-a998-04a0685314da', 'bob', true, 3, 'support', '2a55cb063a3a3fe8', NULL, 'completed', false, false, 'c404c7b3-a5d7-4c10-9060-e2f2088da277', 0, false, 0, false, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.710Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.710Z"},"model":"scripted/test"}}', 1798695440708, 1798695440736, 'bob', NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.runs VALUES (4, 'default', 'finished', 'ann', true, 4, 'assistant', '3d7c938d0c7b96c3', NULL, 'completed', false, false, 'c404c7b3-a5d7-4c10-9060-e2f2088da277', 0, false, 0, false, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.821Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.821Z"},"model":"scripted/test"}}', 1798695440815, 1798695440872, 'ann', NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.runs VALUES (5, 'default', 'waiting', 'ann', true, 5, 'assistant', '3d7c938d0c7b96c3', NULL, 'interrupted', false, false, 'c404c7b3-a5d7-4c10-9060-e2f2088da277', 0, false, 0, false, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[{"id":"4e2f8f2d-f15b-5dec-81a3-c71bf8402395","reason":"tool_call","message":"Allow refund?","toolCallId":"call_5","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-07T05:37:20.899Z","metadata":{"tool":"refund","arguments":{"to":"Cy"},"parameters":{"additionalProperties":false,"properties":{"to":{"type":"string"}},"required":["to"],"type":"object"},"requester":"ann"}}],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:20.881Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:20.881Z"},"model":"scripted/test"}}', 1798695440879, 1798695440900, 'ann', NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.runs VALUES (6, 'default', 'flying', 'ann', true, 6, 'assistant', '3d7c938d0c7b96c3', NULL, 'running', false, false, 'c404c7b3-a5d7-4c10-9060-e2f2088da277', 0, false, 0, false, false, '{}', NULL, 1, NULL, 1798695440937, NULL, 'ann', NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.runs VALUES (7, 'default', 'queued', 'ann', true, 6, 'assistant', '3d7c938d0c7b96c3', NULL, 'queued', true, false, NULL, 0, false, 0, false, false, '{}', '[{"id":"d28604d4-3204-43f0-81c4-882eef11fff8","role":"user","content":"And then?"}]', NULL, NULL, 1798695440982, NULL, 'ann', NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.secret_agents VALUES (1, 'assistant', false, '[]');
INSERT INTO public.secrets VALUES (1, 'default', 'ann', 'BANK', true, '286dafcc9ad3556f', '4VardcemcmYRogr6lNwz0St4eagHEHm7ll45gDTXEDpvWngG4IA=', 1798695437848);
INSERT INTO public.signals VALUES ('acme', 'paid:250', '"early"', 1798695440697, 2798695440697);
INSERT INTO public.stored_agents VALUES (1, 'default', 'poet', 'ann', 1, false, '{"name":null,"description":"","metadata":{},"model":null,"allowed_models":[]}');
INSERT INTO public.tasks VALUES (1, 'default', '431e5e98-279d-4e50-bbd0-043817003ba9', 'ann', 'assistant', 'File it', '', '[]', NULL, false, NULL, 'ready', 0, false, 1798695438008, NULL, NULL, NULL, NULL, NULL, 1798695438008, 1798695438008);
INSERT INTO public.thread_labels VALUES ('d7b4903dbf25140d', 1);
INSERT INTO public.thread_labels VALUES ('29bd063e4d05759f', 2);
INSERT INTO public.threads VALUES (1, 'acme', 'signal', 'bob', 'support', 'Settle', NULL, NULL, NULL, 3, 3, NULL, '{"prompt":"36cd0711ee85ec37","has_waited":true,"watch_for_repeats":true}', NULL, 1798695440412, 1798695440432, NULL, '{"amount":50}');
INSERT INTO public.threads VALUES (2, 'acme', 'approver', 'bob', 'support', 'Settle', NULL, NULL, NULL, 3, 3, NULL, '{"prompt":"36cd0711ee85ec37","has_waited":true,"watch_for_repeats":true}', NULL, 1798695440636, 1798695440641, NULL, '{"amount":250}');
INSERT INTO public.threads VALUES (3, 'acme', 'doubt', 'bob', 'support', 'Wire Eve', NULL, NULL, NULL, 4, 4, NULL, '{"prompt":"36cd0711ee85ec37","watch_for_repeats":true}', NULL, 1798695440708, 1798695440710, NULL, NULL);
INSERT INTO public.threads VALUES (4, 'default', 'finished', 'ann', 'assistant', 'Pay Bob', NULL, NULL, NULL, 4, 4, NULL, '{"prompt":"c612beb945f3bf66"}', NULL, 1798695440814, 1798695440821, NULL, NULL);
INSERT INTO public.threads VALUES (5, 'default', 'waiting', 'ann', 'assistant', 'Refund Cy', NULL, NULL, NULL, 2, 2, NULL, '{"prompt":"c612beb945f3bf66"}', '{"turn":5,"calls":[],"private":{},"options":{}}', 1798695440879, 1798695440881, NULL, NULL);
INSERT INTO public.threads VALUES (6, 'default', 'flying', 'ann', 'assistant', 'Pay Di', NULL, NULL, NULL, 3, 3, NULL, '{"prompt":"c612beb945f3bf66"}', NULL, 1798695440936, 1798695440940, NULL, NULL);
INSERT INTO public.waits VALUES (1, 'fb7f6a5a-c633-5663-b10d-c2979c55951b', 1, 1, 'acme', 1, 'c266120d-fc8f-45cd-bac3-40e45cb17dde', 'call_1', 'settle', '{"amount": 50}', '["3cd5dc7e757a50ce"]', '{"effect":"durable","id":"fb7f6a5a-c633-5663-b10d-c2979c55951b","tool":"settle","repeats":null,"fingerprints":["3cd5dc7e757a50ce"],"cut":[],"ran_seconds":0.010525311000492366,"done":["bank"],"done_count":1,"wrote":true}', '[{"kind":"signal","name":"paid:50","until":null,"since":1798695440595}]', 'waiting', 'This call has not finished. It waits for the signal ''paid:50''. These of its actions are done: bank. It goes on by itself, and you will be given its result. Do not make it again.', 0, NULL, 1798695440610);
INSERT INTO public.waits VALUES (2, '5a43956c-bf5a-52e5-a002-c8b4d511f107', 2, 2, 'acme', 2, '1feae811-4950-465b-9553-90733a39993e', 'call_2', 'settle', '{"amount": 250}', '["9720c40d0dc8f1c1"]', NULL, '[{"kind":"approval","name":"settle","until":4952295440651,"question":"b6bd1c34-7724-56bd-b284-6d3e9830c7a8"}]', 'waiting', 'This call has not finished. It waits for a person''s approval of settle (until 2126-12-07T05:37:20.651Z). It goes on by itself, and you will be given its result. Do not make it again.', 0, 4952295440651, 1798695440668);
SELECT pg_catalog.setval('public.audit_log_key_seq', 15, true);
SELECT pg_catalog.setval('public.automations_key_seq', 1, true);
SELECT pg_catalog.setval('public.context_files_key_seq', 1, true);
SELECT pg_catalog.setval('public.earlier_calls_key_seq', 1, true);
SELECT pg_catalog.setval('public.erasures_key_seq', 1, false);
SELECT pg_catalog.setval('public.feedback_key_seq', 1, true);
SELECT pg_catalog.setval('public.interrupts_key_seq', 2, true);
SELECT pg_catalog.setval('public.knowledge_documents_key_seq', 1, true);
SELECT pg_catalog.setval('public.knowledge_embeddings_key_seq', 1, false);
SELECT pg_catalog.setval('public.knowledge_shelves_key_seq', 1, true);
SELECT pg_catalog.setval('public.memories_key_seq', 1, true);
SELECT pg_catalog.setval('public.runs_key_seq', 7, true);
SELECT pg_catalog.setval('public.sealed_values_key_seq', 1, false);
SELECT pg_catalog.setval('public.secrets_key_seq', 1, true);
SELECT pg_catalog.setval('public.skill_versions_key_seq', 1, false);
SELECT pg_catalog.setval('public.stored_agents_key_seq', 1, true);
SELECT pg_catalog.setval('public.suspensions_key_seq', 1, false);
SELECT pg_catalog.setval('public.tasks_key_seq', 1, true);
SELECT pg_catalog.setval('public.threads_key_seq', 7, true);
SELECT pg_catalog.setval('public.waits_key_seq', 2, true);
SELECT pg_catalog.setval('public.webhook_deliveries_key_seq', 1, false);
ALTER TABLE ONLY public.actions
    ADD CONSTRAINT actions_pkey PRIMARY KEY (thread_key, call, name);
ALTER TABLE ONLY public.agent_grants
    ADD CONSTRAINT agent_grants_pkey PRIMARY KEY (agent_key, person);
ALTER TABLE ONLY public.agent_versions
    ADD CONSTRAINT agent_versions_pkey PRIMARY KEY (agent_key, number);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.automations
    ADD CONSTRAINT automations_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.budget_alerts
    ADD CONSTRAINT budget_alerts_pkey PRIMARY KEY (tenant, owner, limit_usd, percent, starts_at);
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (run_key);
ALTER TABLE ONLY public.compatibility
    ADD CONSTRAINT compatibility_pkey PRIMARY KEY (revision);
ALTER TABLE ONLY public.connections
    ADD CONSTRAINT connections_pkey PRIMARY KEY (tenant, owner, agent, name);
ALTER TABLE ONLY public.context_files
    ADD CONSTRAINT context_files_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.counted_calls
    ADD CONSTRAINT counted_calls_pkey PRIMARY KEY (run_key, call);
ALTER TABLE ONLY public.earlier_calls
    ADD CONSTRAINT earlier_calls_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.feedback
    ADD CONSTRAINT feedback_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.file_versions
    ADD CONSTRAINT file_versions_pkey PRIMARY KEY (agent, version);
ALTER TABLE ONLY public.firings
    ADD CONSTRAINT firings_pkey PRIMARY KEY (automation_key, number);
ALTER TABLE ONLY public.head_starts
    ADD CONSTRAINT head_starts_pkey PRIMARY KEY (tenant);
ALTER TABLE ONLY public.held_calls
    ADD CONSTRAINT held_calls_pkey PRIMARY KEY (thread_key, id);
ALTER TABLE ONLY public.interrupts
    ADD CONSTRAINT interrupts_id_key UNIQUE (id);
ALTER TABLE ONLY public.interrupts
    ADD CONSTRAINT interrupts_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.knowledge_documents
    ADD CONSTRAINT knowledge_documents_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.knowledge_embeddings
    ADD CONSTRAINT knowledge_embeddings_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.knowledge_passages
    ADD CONSTRAINT knowledge_passages_pkey PRIMARY KEY (document_key, "position");
ALTER TABLE ONLY public.knowledge_shelves
    ADD CONSTRAINT knowledge_shelves_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.last_commits
    ADD CONSTRAINT last_commits_pkey PRIMARY KEY (session);
ALTER TABLE ONLY public.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (run_key, id);
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_id_key UNIQUE (id);
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (thread_key, seq);
ALTER TABLE ONLY public.perdure_version
    ADD CONSTRAINT perdure_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.preferences
    ADD CONSTRAINT preferences_pkey PRIMARY KEY (tenant, owner, agent);
ALTER TABLE ONLY public.prompts
    ADD CONSTRAINT prompts_pkey PRIMARY KEY (thread_key, digest);
ALTER TABLE ONLY public.replica_agents
    ADD CONSTRAINT replica_agents_pkey PRIMARY KEY (agent, replica);
ALTER TABLE ONLY public.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.revocations
    ADD CONSTRAINT revocations_pkey PRIMARY KEY (owner, tenant, admin);
ALTER TABLE ONLY public.run_events
    ADD CONSTRAINT run_events_pkey PRIMARY KEY (run_key, seq);
ALTER TABLE ONLY public.run_labels
    ADD CONSTRAINT run_labels_pkey PRIMARY KEY (label, of_key);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.sealed_values
    ADD CONSTRAINT sealed_values_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.secret_agents
    ADD CONSTRAINT secret_agents_pkey PRIMARY KEY (secret_key, agent);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (owner, tenant);
ALTER TABLE ONLY public.signals
    ADD CONSTRAINT signals_pkey PRIMARY KEY (tenant, name);
ALTER TABLE ONLY public.skill_versions
    ADD CONSTRAINT skill_versions_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.stored_agents
    ADD CONSTRAINT stored_agents_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.suspensions
    ADD CONSTRAINT suspensions_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.task_waits
    ADD CONSTRAINT task_waits_pkey PRIMARY KEY (task_key, for_key);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.thread_grants
    ADD CONSTRAINT thread_grants_pkey PRIMARY KEY (thread_key, person);
ALTER TABLE ONLY public.thread_labels
    ADD CONSTRAINT thread_labels_pkey PRIMARY KEY (label, of_key);
ALTER TABLE ONLY public.threads
    ADD CONSTRAINT threads_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.waits
    ADD CONSTRAINT waits_id_key UNIQUE (id);
ALTER TABLE ONLY public.waits
    ADD CONSTRAINT waits_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_id_key UNIQUE (id);
ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_pkey PRIMARY KEY (key);
CREATE INDEX actions_awaiting_signal ON public.actions USING btree (name) WHERE ((kind = 'signal'::text) AND (status = 'waiting'::text));
CREATE INDEX api_keys_by_owner ON public.api_keys USING btree (owner, tenant);
CREATE INDEX audit_log_by_action ON public.audit_log USING btree (tenant, action, key);
CREATE INDEX audit_log_by_actor ON public.audit_log USING btree (tenant, actor, key);
CREATE INDEX audit_log_by_target ON public.audit_log USING hash (target);
CREATE INDEX audit_log_by_tenant ON public.audit_log USING btree (tenant, key);
CREATE UNIQUE INDEX automations_by_id ON public.automations USING btree (tenant, id);
CREATE INDEX automations_by_owner ON public.automations USING btree (tenant, owner, key);
CREATE INDEX automations_by_time ON public.automations USING btree (next_at);
CREATE INDEX context_files_by_content ON public.context_files USING btree (tenant, agent, path, fingerprint, folder);
CREATE UNIQUE INDEX context_files_by_path ON public.context_files USING btree (tenant, agent, path);
CREATE INDEX earlier_calls_by_id ON public.earlier_calls USING btree (id);
CREATE UNIQUE INDEX earlier_calls_by_thread ON public.earlier_calls USING btree (thread_key, id);
CREATE INDEX earlier_calls_unsettled ON public.earlier_calls USING btree (key) WHERE ((status = 'unknown'::text) AND (effect = 'write'::text));
CREATE UNIQUE INDEX erasures_by_owner ON public.erasures USING btree (tenant, owner);
CREATE INDEX feedback_by_agent ON public.feedback USING btree (tenant, agent, key);
CREATE UNIQUE INDEX feedback_by_message ON public.feedback USING btree (thread_key, message_id, owner);
CREATE INDEX feedback_by_owner ON public.feedback USING btree (tenant, owner, key);
CREATE INDEX feedback_by_tenant ON public.feedback USING btree (tenant, key);
CREATE INDEX interrupts_by_approvers ON public.interrupts USING btree (tenant, approvers, key) WHERE ((status = 'open'::text) AND (approvers IS NOT NULL));
CREATE INDEX interrupts_by_requester ON public.interrupts USING btree (requester, key) WHERE (status = 'open'::text);
CREATE INDEX interrupts_by_tenant ON public.interrupts USING btree (tenant, key) WHERE (status = 'open'::text);
CREATE INDEX interrupts_by_thread ON public.interrupts USING btree (thread_key, turn);
CREATE INDEX interrupts_by_wait ON public.interrupts USING btree (wait) WHERE (wait IS NOT NULL);
CREATE INDEX interrupts_expiring ON public.interrupts USING btree (expires_at) WHERE ((status = 'open'::text) AND (NOT expired));
CREATE UNIQUE INDEX knowledge_documents_by_content ON public.knowledge_documents USING btree (shelf_key, content_id);
CREATE INDEX knowledge_documents_by_revision ON public.knowledge_documents USING btree (shelf_key, revision);
CREATE INDEX knowledge_documents_pending ON public.knowledge_documents USING btree (shelf_key, key) WHERE (status = 'pending'::text);
CREATE UNIQUE INDEX knowledge_embeddings_by_document ON public.knowledge_embeddings USING btree (document_key, model);
CREATE INDEX knowledge_passages_by_digest ON public.knowledge_passages USING btree (digest);
CREATE UNIQUE INDEX knowledge_shelves_by_place ON public.knowledge_shelves USING btree (tenant, agent, name);
CREATE INDEX ledger_by_owner ON public.ledger USING btree (tenant, owner, created_at);
CREATE INDEX ledger_by_tenant ON public.ledger USING btree (tenant, created_at);
CREATE INDEX ledger_running ON public.ledger USING btree (executor) WHERE (status = 'running'::text);
CREATE INDEX memories_by_owner ON public.memories USING btree (tenant, agent, owner, digest);
CREATE UNIQUE INDEX messages_by_id ON public.messages USING btree (thread_key, id, digest);
CREATE INDEX run_labels_by_key ON public.run_labels USING btree (of_key);
CREATE INDEX runs_active ON public.runs USING btree (thread_key, inbox) WHERE (status = ANY (ARRAY['queued'::text, 'running'::text]));
CREATE INDEX runs_awaiting ON public.runs USING btree (awaits, key) WHERE ((status = ANY (ARRAY['queued'::text, 'running'::text])) AND (awaits IS NOT NULL));
CREATE INDEX runs_blocked ON public.runs USING btree (thread_key) WHERE ((status = 'queued'::text) AND blocked);
CREATE INDEX runs_by_agent ON public.runs USING btree (tenant, agent, key);
CREATE INDEX runs_by_continued ON public.runs USING btree (continues) WHERE (continues IS NOT NULL);
CREATE UNIQUE INDEX runs_by_id ON public.runs USING btree (tenant, id);
CREATE INDEX runs_by_owner ON public.runs USING btree (tenant, owner, key);
CREATE INDEX runs_by_parent ON public.runs USING btree (parent) WHERE (parent IS NOT NULL);
CREATE INDEX runs_by_priority ON public.runs USING btree (priority) WHERE ((status = 'queued'::text) AND (priority IS NOT NULL));
CREATE INDEX runs_by_status ON public.runs USING btree (tenant, status, key);
CREATE INDEX runs_by_tenant ON public.runs USING btree (tenant, key);
CREATE INDEX runs_by_tenant_priority ON public.runs USING btree (tenant, priority) WHERE ((status = 'queued'::text) AND (priority IS NOT NULL));
CREATE INDEX runs_by_thread ON public.runs USING btree (thread_key, key);
CREATE INDEX runs_by_thread_owner ON public.runs USING btree (tenant, thread_owner, key);
CREATE INDEX runs_in_line ON public.runs USING btree (thread_key, background, key) WHERE (status = 'queued'::text);
CREATE UNIQUE INDEX runs_one_per_thread ON public.runs USING btree (thread_key) WHERE (status = 'running'::text);
CREATE INDEX runs_queued ON public.runs USING btree (tenant, key) WHERE (status = 'queued'::text);
CREATE INDEX runs_queued_by_owner ON public.runs USING btree (tenant, owner, key) WHERE (status = 'queued'::text);
CREATE INDEX runs_reserved ON public.runs USING btree (executor, blocked) WHERE ((status = 'queued'::text) AND (executor IS NOT NULL));
CREATE INDEX runs_unqueued ON public.runs USING btree (tenant, key) WHERE ((status = 'queued'::text) AND (executor IS NULL) AND (NOT enqueued) AND (NOT blocked) AND (awaits IS NULL));
CREATE INDEX runs_with_a_place ON public.runs USING btree (tenant) WHERE ((status = 'running'::text) AND background AND (awaits IS NULL));
CREATE UNIQUE INDEX sealed_values_by_name ON public.sealed_values USING btree (tenant, owner, name, agent);
CREATE INDEX secret_agents_by_agent ON public.secret_agents USING btree (agent);
CREATE UNIQUE INDEX secrets_by_name ON public.secrets USING btree (tenant, owner, name);
CREATE INDEX signals_by_expiry ON public.signals USING btree (expires_at);
CREATE UNIQUE INDEX skill_versions_by_name ON public.skill_versions USING btree (tenant, agent, owner, name, version);
CREATE UNIQUE INDEX stored_agents_by_id ON public.stored_agents USING btree (tenant, id);
CREATE UNIQUE INDEX suspensions_by_owner ON public.suspensions USING btree (owner, tenant);
CREATE INDEX task_waits_by_target ON public.task_waits USING btree (for_key);
CREATE INDEX tasks_by_checker ON public.tasks USING btree (tenant, checker, key);
CREATE UNIQUE INDEX tasks_by_id ON public.tasks USING btree (tenant, id);
CREATE INDEX tasks_by_owner ON public.tasks USING btree (tenant, owner, key);
CREATE INDEX tasks_watched ON public.tasks USING btree (key) WHERE (status = ANY (ARRAY['waiting'::text, 'ready'::text, 'working'::text]));
CREATE INDEX thread_grants_by_person ON public.thread_grants USING btree (person);
CREATE INDEX thread_labels_by_key ON public.thread_labels USING btree (of_key);
CREATE INDEX threads_by_agent ON public.threads USING btree (tenant, agent, updated_at);
CREATE UNIQUE INDEX threads_by_id ON public.threads USING btree (tenant, id);
CREATE INDEX threads_by_owner ON public.threads USING btree (tenant, owner, updated_at);
CREATE INDEX threads_by_parent ON public.threads USING btree (parent) WHERE (parent IS NOT NULL);
CREATE INDEX threads_by_root ON public.threads USING btree (root) WHERE (root IS NOT NULL);
CREATE INDEX threads_by_tenant ON public.threads USING btree (tenant, updated_at);
CREATE INDEX waits_by_run ON public.waits USING btree (run_key);
CREATE INDEX waits_by_tenant ON public.waits USING btree (tenant, key);
CREATE INDEX waits_by_thread ON public.waits USING btree (thread_key);
CREATE INDEX waits_by_top ON public.waits USING btree (top);
CREATE INDEX waits_due ON public.waits USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX webhook_deliveries_by_tenant ON public.webhook_deliveries USING btree (tenant, key);
CREATE INDEX webhook_deliveries_due ON public.webhook_deliveries USING btree (endpoint, due_at) WHERE (due_at IS NOT NULL);
ALTER TABLE ONLY public.actions
    ADD CONSTRAINT actions_thread_key_fkey FOREIGN KEY (thread_key) REFERENCES public.threads(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.agent_grants
    ADD CONSTRAINT agent_grants_agent_key_fkey FOREIGN KEY (agent_key) REFERENCES public.stored_agents(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.agent_versions
    ADD CONSTRAINT agent_versions_agent_key_fkey FOREIGN KEY (agent_key) REFERENCES public.stored_agents(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_run_key_fkey FOREIGN KEY (run_key) REFERENCES public.runs(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.counted_calls
    ADD CONSTRAINT counted_calls_run_key_fkey FOREIGN KEY (run_key) REFERENCES public.runs(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.earlier_calls
    ADD CONSTRAINT earlier_calls_thread_key_fkey FOREIGN KEY (thread_key) REFERENCES public.threads(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.feedback
    ADD CONSTRAINT feedback_thread_key_fkey FOREIGN KEY (thread_key) REFERENCES public.threads(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.firings
    ADD CONSTRAINT firings_automation_key_fkey FOREIGN KEY (automation_key) REFERENCES public.automations(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.held_calls
    ADD CONSTRAINT held_calls_thread_key_fkey FOREIGN KEY (thread_key) REFERENCES public.threads(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.interrupts
    ADD CONSTRAINT interrupts_thread_key_fkey FOREIGN KEY (thread_key) REFERENCES public.threads(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.knowledge_documents
    ADD CONSTRAINT knowledge_documents_shelf_key_fkey FOREIGN KEY (shelf_key) REFERENCES public.knowledge_shelves(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.knowledge_embeddings
    ADD CONSTRAINT knowledge_embeddings_document_key_fkey FOREIGN KEY (document_key) REFERENCES public.knowledge_documents(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.knowledge_passages
    ADD CONSTRAINT knowledge_passages_document_key_fkey FOREIGN KEY (document_key) REFERENCES public.knowledge_documents(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_thread_key_fkey FOREIGN KEY (thread_key) REFERENCES public.threads(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.prompts
    ADD CONSTRAINT prompts_thread_key_fkey FOREIGN KEY (thread_key) REFERENCES public.threads(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.run_labels
    ADD CONSTRAINT run_labels_of_key_fkey FOREIGN KEY (of_key) REFERENCES public.runs(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_thread_key_fkey FOREIGN KEY (thread_key) REFERENCES public.threads(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.secret_agents
    ADD CONSTRAINT secret_agents_secret_key_fkey FOREIGN KEY (secret_key) REFERENCES public.secrets(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.task_waits
    ADD CONSTRAINT task_waits_for_key_fkey FOREIGN KEY (for_key) REFERENCES public.tasks(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.task_waits
    ADD CONSTRAINT task_waits_task_key_fkey FOREIGN KEY (task_key) REFERENCES public.tasks(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.thread_grants
    ADD CONSTRAINT thread_grants_thread_key_fkey FOREIGN KEY (thread_key) REFERENCES public.threads(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.thread_labels
    ADD CONSTRAINT thread_labels_of_key_fkey FOREIGN KEY (of_key) REFERENCES public.threads(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.threads
    ADD CONSTRAINT threads_parent_fkey FOREIGN KEY (parent) REFERENCES public.threads(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.waits
    ADD CONSTRAINT waits_thread_key_fkey FOREIGN KEY (thread_key) REFERENCES public.threads(key) ON DELETE CASCADE;
