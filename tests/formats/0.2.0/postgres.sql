-- Test key: pdk_26a5195f_cdc7bfe67c04d969411925600a04bfb96f77b95f811ebfcc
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
    approvers text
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
INSERT INTO public.actions VALUES (1, 'a15c55eb-5c2b-59bd-a62b-2f769b2187e4', 'bank', 'once', 'write', 'done', 0, 1, '"92fa67157d9c4987b858e3b36c3c76d4"', NULL, 1798692075832);
INSERT INTO public.actions VALUES (1, 'a15c55eb-5c2b-59bd-a62b-2f769b2187e4', 'paid:50', 'signal', 'read', 'waiting', 1, 0, NULL, NULL, 1798692075836);
INSERT INTO public.agent_versions VALUES (1, 1, 'Answer in verse.', 'ann', 1798692074398);
INSERT INTO public.api_keys VALUES ('pdk_26a5195f', '22589cb2e7658d870fdce86ab213da317bd1c3f2c8241b7a6173b14abb211b3e', 'default', 'ann', true, 1798692074029, '[]');
INSERT INTO public.api_keys VALUES ('pdk_5257c3fc', '0c476ded4b1783ba2f011a968f7781c4c1acad6afcdd165b82e284d4a2316cdb', 'acme', 'bob', true, 1798692075270, '[]');
INSERT INTO public.audit_log VALUES (1, 'default', '(operator)', 'key.create', 'pdk_26a5195f', '{"user":"ann","admin":true}', 1798692074031);
INSERT INTO public.audit_log VALUES (2, 'default', 'ann', 'secret.put', 'BANK', '{"agents":["assistant"],"lend":[]}', 1798692074366);
INSERT INTO public.audit_log VALUES (3, 'default', 'ann', 'agent.create', 'poet', '{"version":"1"}', 1798692074400);
INSERT INTO public.audit_log VALUES (4, 'default', 'ann', 'task.create', '3bdfbe3f-a66a-4cdf-8150-d548a0a24f4e', '{"agent":"assistant"}', 1798692074453);
INSERT INTO public.audit_log VALUES (5, 'default', 'ann', 'automation.create', '9ae9bf61-f9d2-421d-b92b-9f60e0beaa32', '{"agent":"poet"}', 1798692074483);
INSERT INTO public.audit_log VALUES (6, 'acme', '(operator)', 'key.create', 'pdk_5257c3fc', '{"user":"bob","admin":true}', 1798692075272);
INSERT INTO public.audit_log VALUES (7, 'acme', 'bob', 'agent.upload', 'support', '{"path":"hours.md"}', 1798692075595);
INSERT INTO public.audit_log VALUES (8, 'acme', 'bob', 'run.start', '58c779f2-5b2e-454e-b236-d994675aaab3', '{"agent":"support","version":"2a55cb063a3a3fe8","threadId":"signal"}', 1798692075715);
INSERT INTO public.audit_log VALUES (9, 'acme', 'bob', 'run.start', 'a978f1bc-f035-4a30-9173-51314b887dd7', '{"agent":"support","version":"2a55cb063a3a3fe8","threadId":"approver"}', 1798692075879);
INSERT INTO public.audit_log VALUES (10, 'acme', 'bob', 'signal.send', 'paid:250', '{}', 1798692075911);
INSERT INTO public.audit_log VALUES (11, 'acme', 'bob', 'run.start', 'b091ea4f-9c47-4847-acac-07394c6afcc2', '{"agent":"support","version":"2a55cb063a3a3fe8","threadId":"doubt"}', 1798692075926);
INSERT INTO public.audit_log VALUES (12, 'default', 'ann', 'run.start', 'finished', '{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"finished"}', 1798692076006);
INSERT INTO public.audit_log VALUES (13, 'default', 'ann', 'run.start', 'waiting', '{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"waiting"}', 1798692076031);
INSERT INTO public.audit_log VALUES (14, 'default', 'ann', 'run.start', 'flying', '{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"flying"}', 1798692076066);
INSERT INTO public.audit_log VALUES (15, 'default', 'ann', 'run.start', 'queued', '{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"flying"}', 1798692076098);
INSERT INTO public.automations VALUES (1, 'default', '9ae9bf61-f9d2-421d-b92b-9f60e0beaa32', 'ann', 'poet', 'Rhyme', '{}', NULL, 4922899200000, 'UTC', 'active', 4922899200000, 0, NULL, NULL, 1798692074481, NULL);
INSERT INTO public.checkpoints VALUES (1, '{"clock":1798692075716,"turn":1,"step":1,"calls":0,"started":["call_1"],"intents":{"call_1":{"effect":"durable","id":"a15c55eb-5c2b-59bd-a62b-2f769b2187e4","tool":"settle","repeats":null,"fingerprints":["3cd5dc7e757a50ce"],"cut":[],"ran_seconds":0.0026392299998860835,"done":["bank"],"done_count":1,"wrote":true}},"paused":false,"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null,"cache_write_1h_input_tokens":0}},"billed":["hh-8xfrI"],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:15.716Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:15.716Z"},"model":"scripted/test"},"private":{}}');
INSERT INTO public.checkpoints VALUES (2, '{"clock":1798692075880,"turn":2,"step":0,"calls":0,"started":[],"intents":{},"paused":false,"usage":{},"billed":[],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:15.880Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:15.880Z"}},"private":{}}');
INSERT INTO public.checkpoints VALUES (6, '{"clock":1798692076068,"turn":6,"step":1,"calls":1,"started":[],"intents":{},"paused":false,"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null,"cache_write_1h_input_tokens":0}},"billed":["6C4UTH72"],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:16.068Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:16.068Z"},"model":"scripted/test"},"private":{}}');
INSERT INTO public.checkpoints VALUES (3, '{"clock":1798692075932,"turn":3,"step":1,"calls":1,"started":[],"intents":{},"paused":false,"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null,"cache_write_1h_input_tokens":0}},"billed":["LsbpNtzs"],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:15.932Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:15.932Z"},"model":"scripted/test"},"private":{}}');
INSERT INTO public.checkpoints VALUES (4, '{"clock":1798692076007,"turn":4,"step":1,"calls":1,"started":[],"intents":{},"paused":false,"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null,"cache_write_1h_input_tokens":0}},"billed":["pKhYJTvo"],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:16.007Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:16.007Z"},"model":"scripted/test"},"private":{}}');
INSERT INTO public.checkpoints VALUES (5, '{"clock":1798692076031,"turn":5,"step":0,"calls":0,"started":[],"intents":{},"paused":false,"usage":{},"billed":[],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:16.031Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:16.031Z"}},"private":{}}');
INSERT INTO public.compatibility VALUES ('0020', '0012');
INSERT INTO public.context_files VALUES (1, 'acme', 'support', 'hours.md', NULL, 16, 'bob', 1798692075595, 'We open at nine.', NULL, '4a0ba6d4db9ae0a92fac1fa5be0bb5ad97c9870708fd92c93648825cdbfb6b67');
INSERT INTO public.earlier_calls VALUES (1, 3, '2247c942-689c-5c85-aa28-da4f6cfd77c8', 'wire', 'write', '["356175c381581274"]', 'unknown', false, false, '{"to":"Eve"}', 'bob', 'b091ea4f-9c47-4847-acac-07394c6afcc2', NULL, 1798692075955);
INSERT INTO public.feedback VALUES (1, 3, '8c1efff8-c448-41b2-b89b-a661bed6e8ab', 'acme', 'bob', 'support', 'b091ea4f-9c47-4847-acac-07394c6afcc2', '2a55cb063a3a3fe8', -1, NULL, 1798692075998);
INSERT INTO public.file_versions VALUES ('assistant', '3d7c938d0c7b96c3', '{"keys":{"id":"assistant","system":"Be brief.","tools":["pay","refund"],"remember":true},"restrictions":{"denied_tools":[],"denied_calls":[],"asked_calls":[],"allow_lists":[],"read_only":false,"writes_ask":false,"max_steps":null,"url_scopes":[],"run_cost_usd":null,"thread_cost_usd":null}}', 1798692072759);
INSERT INTO public.file_versions VALUES ('support', '2a55cb063a3a3fe8', '{"keys":{"id":"support","system":"Help.","tools":["settle","wire"]},"restrictions":{"denied_tools":[],"denied_calls":[],"asked_calls":[],"allow_lists":[],"read_only":false,"writes_ask":false,"max_steps":null,"url_scopes":[],"run_cost_usd":null,"thread_cost_usd":null}}', 1798692072759);
INSERT INTO public.interrupts VALUES (1, 'dfaae48f-2995-565f-9b03-1827d40f9163', 2, 2, 0, '2a55cb063a3a3fe8', '{"id":"dfaae48f-2995-565f-9b03-1827d40f9163","reason":"tool_call","message":"Allow settle?","toolCallId":"call_2","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"}},"required":["approved"]},"expiresAt":"2126-12-07T04:41:15.888Z","metadata":{"tool":"settle","arguments":{"amount":250},"parameters":{"additionalProperties":false,"properties":{"amount":{"type":"integer"}},"required":["amount"],"type":"object"},"requester":"bob"}}', 'open', NULL, NULL, NULL, 1798692075888, 4952292075888, 'bob', 'f4186d7fe02632f9', 'f3f7f9e5-ca08-58b1-a0d5-91169e2cc89a', 'acme', '{"function": null, "of_unknown_outcome": false, "roles": [["manager"]]}');
INSERT INTO public.interrupts VALUES (2, '034b66a4-6b94-531b-850f-e06b91e4c724', 5, 5, 5, '3d7c938d0c7b96c3', '{"id":"034b66a4-6b94-531b-850f-e06b91e4c724","reason":"tool_call","message":"Allow refund?","toolCallId":"call_5","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-07T04:41:16.042Z","metadata":{"tool":"refund","arguments":{"to":"Cy"},"parameters":{"additionalProperties":false,"properties":{"to":{"type":"string"}},"required":["to"],"type":"object"},"requester":"ann"}}', 'open', NULL, NULL, NULL, 1798692076042, 4952292076042, 'ann', '30980dd48fc8a5b8', NULL, 'default', NULL);
INSERT INTO public.knowledge_documents VALUES (1, 1, '1.1:markdown:4a0ba6d4db9ae0a92fac1fa5be0bb5ad97c9870708fd92c93648825cdbfb6b67', 'ready', NULL, 'english', 1, 2, NULL, NULL);
INSERT INTO public.knowledge_passages VALUES (1, 0, '76ad40ea7d5980ae', '\x020000000000000001014177adc5af0d0196093bfd41cf91', '', '', 'We open at nine.');
INSERT INTO public.knowledge_shelves VALUES (1, 'acme', 'support', '', 2, 0, NULL, 0);
INSERT INTO public.last_commits VALUES ('6a0ef842-d858-448b-8dcf-00d11f9bf5de', 4, 1798692072765);
INSERT INTO public.last_commits VALUES ('a30ee0a9-5383-418a-b227-34072d7d87e1', 2, 1798692074029);
INSERT INTO public.last_commits VALUES ('c44e1956-a0ee-46eb-9cd9-42fb2f92842a', 2, 1798692075270);
INSERT INTO public.last_commits VALUES ('1aa7b780-db8b-4816-8818-a13ff26194fc', 8, 1798692075878);
INSERT INTO public.last_commits VALUES ('8b842857-246d-420b-83a8-5671281bd13c', 4, 1798692076047);
INSERT INTO public.last_commits VALUES ('1984edcf-6edb-455e-92d2-05d0db70f4d3', 9, 1798692076089);
INSERT INTO public.ledger VALUES (1, 'hh-8xfrI', 'acme', 'bob', 'support', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 3, '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 1798692075795, 1798692075800);
INSERT INTO public.ledger VALUES (2, '5gWnM-4h', 'acme', 'bob', 'support', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 3, '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 1798692075882, 1798692075885);
INSERT INTO public.ledger VALUES (3, 'LsbpNtzs', 'acme', 'bob', 'support', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 3, '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 1798692075935, 1798692075942);
INSERT INTO public.ledger VALUES (3, '5sG5aiSh', 'acme', 'bob', 'support', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 9, '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 1798692075959, 1798692075961);
INSERT INTO public.ledger VALUES (4, 'pKhYJTvo', 'default', 'ann', 'assistant', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 3, '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 1798692076014, 1798692076016);
INSERT INTO public.ledger VALUES (4, 'taxTDS5N', 'default', 'ann', 'assistant', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 9, '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 1798692076024, 1798692076025);
INSERT INTO public.ledger VALUES (5, 'OX2-sL85', 'default', 'ann', 'assistant', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 3, '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 1798692076040, 1798692076041);
INSERT INTO public.ledger VALUES (6, '6C4UTH72', 'default', 'ann', 'assistant', 'scripted/test', 'step', 'completed', false, 10, 5, 0, 0, 0, NULL, NULL, 128000, NULL, 3, '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 1798692076072, 1798692076076);
INSERT INTO public.ledger VALUES (6, 'ppwJBZNM', 'default', 'ann', 'assistant', 'scripted/test', 'step', 'running', true, 433, 0, 0, 0, 0, NULL, NULL, 128000, NULL, 9, '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 1798692076084, NULL);
INSERT INTO public.memories VALUES (1, 'b53811dc-6ff7-4688-a0d7-847b310bc3cc', 'default', 'assistant', 'ann', false, 'fact', 'Ann likes tea.', 'bd56e5c01309baec', 'api', NULL, 1798692074429, 1798692074429, false, 0);
INSERT INTO public.messages VALUES (1, 1, 0, '950fc5e8-d12f-483a-8398-781193757911', 'b8ae96f2bbc5e636', '97701221fb4a20ae', 1, 1, '{"id":"950fc5e8-d12f-483a-8398-781193757911","role":"user","content":"Settle"}', NULL, 'bob', '58c779f2-5b2e-454e-b236-d994675aaab3', 1798692075716);
INSERT INTO public.messages VALUES (1, 2, 1, 'e6192256-e415-4ef7-bc16-5b878979422b', '', '97701221fb4a20ae', 1, 1, '{"id":"e6192256-e415-4ef7-bc16-5b878979422b","role":"assistant","content":"","tool_calls":[["call_1","settle","{\"amount\": 50}"]]}', '{"prompt":"36cd0711ee85ec37","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T04:41:15.716Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T04:41:15.716Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}', 'support', '58c779f2-5b2e-454e-b236-d994675aaab3', 1798692075800);
INSERT INTO public.messages VALUES (1, 3, 2, 'cacac9bf-6059-481a-b1f4-f9428dfcd032', '', '97701221fb4a20ae', 1, 1, '{"id":"cacac9bf-6059-481a-b1f4-f9428dfcd032","role":"tool","content":"This call has not finished. It waits for the signal ''paid:50''. These of its actions are done: bank. It goes on by itself, and you will be given its result. Do not make it again.","tool_call_id":"call_1","waiting":true}', NULL, 'support', '58c779f2-5b2e-454e-b236-d994675aaab3', 1798692075839);
INSERT INTO public.messages VALUES (2, 1, 0, 'ae3d5dd3-26d8-4d56-ad2c-f25eb9304625', 'b8ae96f2bbc5e636', '785ba40f42c2310a', 2, 2, '{"id":"ae3d5dd3-26d8-4d56-ad2c-f25eb9304625","role":"user","content":"Settle"}', NULL, 'bob', 'a978f1bc-f035-4a30-9173-51314b887dd7', 1798692075880);
INSERT INTO public.messages VALUES (2, 2, 1, 'a3eb6294-3187-4027-b26a-b982fe035778', '', '785ba40f42c2310a', 2, 2, '{"id":"a3eb6294-3187-4027-b26a-b982fe035778","role":"assistant","content":"","tool_calls":[["call_2","settle","{\"amount\": 250}"]]}', '{"prompt":"36cd0711ee85ec37","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T04:41:15.880Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T04:41:15.880Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}', 'support', 'a978f1bc-f035-4a30-9173-51314b887dd7', 1798692075885);
INSERT INTO public.messages VALUES (2, 3, 2, '5c6ea203-2ac4-42ef-be0b-25757f4f7b07', '', '785ba40f42c2310a', 2, 2, '{"id":"5c6ea203-2ac4-42ef-be0b-25757f4f7b07","role":"tool","content":"This call has not finished. It waits for a person''s approval of settle (until 2126-12-07T04:41:15.888Z). It goes on by itself, and you will be given its result. Do not make it again.","tool_call_id":"call_2","waiting":true}', NULL, 'support', 'a978f1bc-f035-4a30-9173-51314b887dd7', 1798692075888);
INSERT INTO public.messages VALUES (3, 1, 0, '113ba08c-aab1-45c2-b82a-695032a151bd', 'dc124cd4775ac7e0', '3e2b95e175ef6baf', 3, 3, '{"id":"113ba08c-aab1-45c2-b82a-695032a151bd","role":"user","content":"Wire Eve"}', NULL, 'bob', 'b091ea4f-9c47-4847-acac-07394c6afcc2', 1798692075932);
INSERT INTO public.messages VALUES (3, 2, 1, 'ad90a53a-03c4-4d7a-886c-5605ecbf7f83', '', '3e2b95e175ef6baf', 3, 3, '{"id":"ad90a53a-03c4-4d7a-886c-5605ecbf7f83","role":"assistant","content":"","tool_calls":[["call_3","wire","{\"to\": \"Eve\"}"]]}', '{"prompt":"36cd0711ee85ec37","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T04:41:15.932Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T04:41:15.932Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}', 'support', 'b091ea4f-9c47-4847-acac-07394c6afcc2', 1798692075943);
INSERT INTO public.messages VALUES (3, 3, 2, 'd6a85be4-7438-4bf2-b919-ee0c445c452a', '', '3e2b95e175ef6baf', 3, 3, '{"id":"d6a85be4-7438-4bf2-b919-ee0c445c452a","role":"tool","content":"The line broke. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","tool_call_id":"call_3","failed":true,"unknown":true}', NULL, 'support', 'b091ea4f-9c47-4847-acac-07394c6afcc2', 1798692075951);
INSERT INTO public.messages VALUES (3, 4, 3, '8c1efff8-c448-41b2-b89b-a661bed6e8ab', '', '3e2b95e175ef6baf', 3, 3, '{"id":"8c1efff8-c448-41b2-b89b-a661bed6e8ab","role":"assistant","content":"I cannot tell."}', '{"prompt":"36cd0711ee85ec37"}', 'support', 'b091ea4f-9c47-4847-acac-07394c6afcc2', 1798692075961);
INSERT INTO public.messages VALUES (4, 1, 0, 'a4da510e-950f-4b48-b933-ad4b188ec746', '9ef5f7dc362a0e2c', '494456c69583ba32', 4, 4, '{"id":"a4da510e-950f-4b48-b933-ad4b188ec746","role":"user","content":"Pay Bob"}', NULL, 'ann', 'finished', 1798692076007);
INSERT INTO public.messages VALUES (4, 2, 1, 'e81ca017-e41f-49d5-a2a7-980f5ad9af1a', '', '494456c69583ba32', 4, 4, '{"id":"e81ca017-e41f-49d5-a2a7-980f5ad9af1a","role":"assistant","content":"","tool_calls":[["call_4","pay","{\"to\": \"Bob\"}"]]}', '{"prompt":"c612beb945f3bf66","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T04:41:16.007Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T04:41:16.007Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}', 'assistant', 'finished', 1798692076016);
INSERT INTO public.messages VALUES (4, 3, 2, 'e6a8475b-e2a7-4095-bb6e-6108353508ae', '', '494456c69583ba32', 4, 4, '{"id":"e6a8475b-e2a7-4095-bb6e-6108353508ae","role":"tool","content":"Paid Bob.","tool_call_id":"call_4"}', '{"receipt":{"id":"4c38d1c0-0688-55d5-9241-9066a8f8d1b4","tool":"pay","fingerprints":["d7b8b7f036813a5d"],"effect":"write"}}', 'assistant', 'finished', 1798692076021);
INSERT INTO public.messages VALUES (4, 4, 3, 'cca8e4a5-53da-451f-a885-c481c96b9f07', '', '494456c69583ba32', 4, 4, '{"id":"cca8e4a5-53da-451f-a885-c481c96b9f07","role":"assistant","content":"Bob is paid."}', '{"prompt":"c612beb945f3bf66"}', 'assistant', 'finished', 1798692076025);
INSERT INTO public.messages VALUES (5, 1, 0, 'a7c581fd-eb68-4628-8818-a8afe50eda7d', '20ebf3633b50b3dc', 'cc0da85ac0603098', 5, 5, '{"id":"a7c581fd-eb68-4628-8818-a8afe50eda7d","role":"user","content":"Refund Cy"}', NULL, 'ann', 'waiting', 1798692076031);
INSERT INTO public.messages VALUES (5, 2, 1, 'caf2f292-c2db-47d1-8298-b9549eb450b8', '', 'cc0da85ac0603098', 5, 5, '{"id":"caf2f292-c2db-47d1-8298-b9549eb450b8","role":"assistant","content":"","tool_calls":[["call_5","refund","{\"to\": \"Cy\"}"]]}', '{"prompt":"c612beb945f3bf66","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T04:41:16.031Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T04:41:16.031Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}', 'assistant', 'waiting', 1798692076041);
INSERT INTO public.messages VALUES (6, 1, 0, '42b4686b-87eb-4f89-ac11-e2fd1827f176', 'c89560c1d4e1fba8', '959361ae669b1f9a', 6, 6, '{"id":"42b4686b-87eb-4f89-ac11-e2fd1827f176","role":"user","content":"Pay Di"}', NULL, 'ann', 'flying', 1798692076068);
INSERT INTO public.messages VALUES (6, 2, 1, 'd5b7e818-1c31-4258-b9bd-9f22f03a3570', '', '959361ae669b1f9a', 6, 6, '{"id":"d5b7e818-1c31-4258-b9bd-9f22f03a3570","role":"assistant","content":"","tool_calls":[["call_6","pay","{\"to\": \"Di\"}"]]}', '{"prompt":"c612beb945f3bf66","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T04:41:16.068Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T04:41:16.068Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}', 'assistant', 'flying', 1798692076076);
INSERT INTO public.messages VALUES (6, 3, 2, '0cb2ca4d-61b1-412c-bb3f-238719fcc899', '', '959361ae669b1f9a', 6, 6, '{"id":"0cb2ca4d-61b1-412c-bb3f-238719fcc899","role":"tool","content":"Paid Di.","tool_call_id":"call_6"}', '{"receipt":{"id":"b93009fc-b6f9-5f97-b077-4ce3b17b60d6","tool":"pay","fingerprints":["16cb0552825a93f6"],"effect":"write"}}', 'assistant', 'flying', 1798692076081);
INSERT INTO public.perdure_version VALUES ('0020');
INSERT INTO public.prompts VALUES (1, '36cd0711ee85ec37', '{"system":["Help.","You have documents. Use search_knowledge when they may bear on a request.","You have context files, which you can search and read when they may bear on a request: [\"hours.md\"]."],"quoted":[],"tools":["settle","wire","list_context_files","search_context_files","read_context_file","search_knowledge"]}');
INSERT INTO public.prompts VALUES (2, '36cd0711ee85ec37', '{"system":["Help.","You have documents. Use search_knowledge when they may bear on a request.","You have context files, which you can search and read when they may bear on a request: [\"hours.md\"]."],"quoted":[],"tools":["settle","wire","list_context_files","search_context_files","read_context_file","search_knowledge"]}');
INSERT INTO public.prompts VALUES (3, '36cd0711ee85ec37', '{"system":["Help.","You have documents. Use search_knowledge when they may bear on a request.","You have context files, which you can search and read when they may bear on a request: [\"hours.md\"]."],"quoted":[],"tools":["settle","wire","list_context_files","search_context_files","read_context_file","search_knowledge"]}');
INSERT INTO public.prompts VALUES (4, 'c612beb945f3bf66', '{"system":["Be brief."],"quoted":[],"tools":["pay","refund","remember","recall","forget"]}');
INSERT INTO public.prompts VALUES (5, 'c612beb945f3bf66', '{"system":["Be brief."],"quoted":[],"tools":["pay","refund","remember","recall","forget"]}');
INSERT INTO public.prompts VALUES (6, 'c612beb945f3bf66', '{"system":["Be brief."],"quoted":[],"tools":["pay","refund","remember","recall","forget"]}');
INSERT INTO public.replica_agents VALUES ('assistant', '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', '3d7c938d0c7b96c3', 1798692072769, NULL);
INSERT INTO public.replica_agents VALUES ('support', '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', '2a55cb063a3a3fe8', 1798692072769, NULL);
INSERT INTO public.replicas VALUES ('00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 1798692075952);
INSERT INTO public.run_events VALUES (1, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"signal","runId":"58c779f2-5b2e-454e-b236-d994675aaab3","protocolVersion":"1.0","timestamp":1798692075716}');
INSERT INTO public.run_events VALUES (1, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T04:41:15.716Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:15.716Z"},"timestamp":1798692075716}');
INSERT INTO public.run_events VALUES (1, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798692075795}');
INSERT INTO public.run_events VALUES (1, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_1","toolCallName":"settle","parentMessageId":"e6192256-e415-4ef7-bc16-5b878979422b","timestamp":1798692075799}');
INSERT INTO public.run_events VALUES (1, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_1","delta":"{\"amount\": 50}"}');
INSERT INTO public.run_events VALUES (1, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_1","timestamp":1798692075800}');
INSERT INTO public.run_events VALUES (1, 7, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.action","value":{"toolCallId":"call_1","name":"bank","kind":"once","status":"done"},"timestamp":1798692075835}');
INSERT INTO public.run_events VALUES (1, 8, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.action","value":{"toolCallId":"call_1","name":"paid:50","kind":"signal","status":"waiting"},"timestamp":1798692075839}');
INSERT INTO public.run_events VALUES (1, 9, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"cacac9bf-6059-481a-b1f4-f9428dfcd032","toolCallId":"call_1","role":"tool","content":"This call has not finished. It waits for the signal ''paid:50''. These of its actions are done: bank. It goes on by itself, and you will be given its result. Do not make it again.","metadata":{"failed":false,"outcome":"waiting","waitsFor":[{"kind":"signal","name":"paid:50","until":null}]},"timestamp":1798692075839}');
INSERT INTO public.run_events VALUES (1, 10, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.waiting","value":{"id":"a15c55eb-5c2b-59bd-a62b-2f769b2187e4","toolCallId":"call_1","tool":"settle","waitsFor":[{"kind":"signal","name":"paid:50","until":null}]},"timestamp":1798692075839}');
INSERT INTO public.run_events VALUES (1, 11, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":5,"stop":"end","responseModel":"test"},"timestamp":1798692075842}');
INSERT INTO public.run_events VALUES (1, 12, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"signal","runId":"58c779f2-5b2e-454e-b236-d994675aaab3","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"amount":50,"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:15.716Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:15.716Z"},"model":"scripted/test","waiting":[{"id":"a15c55eb-5c2b-59bd-a62b-2f769b2187e4","toolCallId":"call_1","tool":"settle","waitsFor":[{"kind":"signal","name":"paid:50","until":null}]}],"costUsd":null},"timestamp":1798692075842}');
INSERT INTO public.run_events VALUES (2, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"approver","runId":"a978f1bc-f035-4a30-9173-51314b887dd7","protocolVersion":"1.0","timestamp":1798692075880}');
INSERT INTO public.run_events VALUES (2, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T04:41:15.880Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:15.880Z"},"timestamp":1798692075880}');
INSERT INTO public.run_events VALUES (2, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798692075881}');
INSERT INTO public.run_events VALUES (2, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_2","toolCallName":"settle","parentMessageId":"a3eb6294-3187-4027-b26a-b982fe035778","timestamp":1798692075883}');
INSERT INTO public.run_events VALUES (2, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_2","delta":"{\"amount\": 250}"}');
INSERT INTO public.run_events VALUES (2, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_2","timestamp":1798692075885}');
INSERT INTO public.run_events VALUES (2, 7, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"5c6ea203-2ac4-42ef-be0b-25757f4f7b07","toolCallId":"call_2","role":"tool","content":"This call has not finished. It waits for a person''s approval of settle (until 2126-12-07T04:41:15.888Z). It goes on by itself, and you will be given its result. Do not make it again.","metadata":{"failed":false,"outcome":"waiting","waitsFor":[{"kind":"approval","name":"settle","until":"2126-12-07T04:41:15.888Z","approvalId":"dfaae48f-2995-565f-9b03-1827d40f9163"}]},"timestamp":1798692075888}');
INSERT INTO public.run_events VALUES (2, 8, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.waiting","value":{"id":"f3f7f9e5-ca08-58b1-a0d5-91169e2cc89a","toolCallId":"call_2","tool":"settle","waitsFor":[{"kind":"approval","name":"settle","until":"2126-12-07T04:41:15.888Z","approvalId":"dfaae48f-2995-565f-9b03-1827d40f9163"}]},"timestamp":1798692075888}');
INSERT INTO public.run_events VALUES (2, 9, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":3,"stop":"end","responseModel":"test"},"timestamp":1798692075888}');
INSERT INTO public.run_events VALUES (2, 10, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"approver","runId":"a978f1bc-f035-4a30-9173-51314b887dd7","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"amount":250,"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:15.880Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:15.880Z"},"model":"scripted/test","waiting":[{"id":"f3f7f9e5-ca08-58b1-a0d5-91169e2cc89a","toolCallId":"call_2","tool":"settle","waitsFor":[{"kind":"approval","name":"settle","until":"2126-12-07T04:41:15.888Z","approvalId":"dfaae48f-2995-565f-9b03-1827d40f9163"}]}],"costUsd":null},"timestamp":1798692075888}');
INSERT INTO public.run_events VALUES (3, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"doubt","runId":"b091ea4f-9c47-4847-acac-07394c6afcc2","protocolVersion":"1.0","timestamp":1798692075932}');
INSERT INTO public.run_events VALUES (3, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T04:41:15.932Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:15.932Z"},"timestamp":1798692075932}');
INSERT INTO public.run_events VALUES (3, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798692075935}');
INSERT INTO public.run_events VALUES (3, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_3","toolCallName":"wire","parentMessageId":"ad90a53a-03c4-4d7a-886c-5605ecbf7f83","timestamp":1798692075938}');
INSERT INTO public.run_events VALUES (3, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_3","delta":"{\"to\": \"Eve\"}"}');
INSERT INTO public.run_events VALUES (3, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_3","timestamp":1798692075943}');
INSERT INTO public.run_events VALUES (3, 7, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"d6a85be4-7438-4bf2-b919-ee0c445c452a","toolCallId":"call_3","role":"tool","content":"The line broke. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","metadata":{"failed":true,"outcome":"unknown","durationMs":8},"timestamp":1798692075951}');
INSERT INTO public.run_events VALUES (3, 8, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":7,"stop":"end","responseModel":"test"},"timestamp":1798692075951}');
INSERT INTO public.run_events VALUES (3, 9, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798692075957}');
INSERT INTO public.run_events VALUES (3, 10, 'TEXT_MESSAGE_START', '{"type":"TEXT_MESSAGE_START","messageId":"8c1efff8-c448-41b2-b89b-a661bed6e8ab","role":"assistant","timestamp":1798692075960}');
INSERT INTO public.run_events VALUES (3, 11, 'TEXT_MESSAGE_CONTENT', '{"type":"TEXT_MESSAGE_CONTENT","messageId":"8c1efff8-c448-41b2-b89b-a661bed6e8ab","delta":"I cannot tell."}');
INSERT INTO public.run_events VALUES (3, 12, 'TEXT_MESSAGE_END', '{"type":"TEXT_MESSAGE_END","messageId":"8c1efff8-c448-41b2-b89b-a661bed6e8ab","timestamp":1798692075961}');
INSERT INTO public.run_events VALUES (3, 13, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":2,"stop":"end","responseModel":"test"},"timestamp":1798692075961}');
INSERT INTO public.run_events VALUES (3, 14, 'MESSAGES_SNAPSHOT', '{"type":"MESSAGES_SNAPSHOT","head":4,"extra":[],"timestamp":1798692075961}');
INSERT INTO public.run_events VALUES (3, 15, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"doubt","runId":"b091ea4f-9c47-4847-acac-07394c6afcc2","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:15.932Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:15.932Z"},"model":"scripted/test","costUsd":null},"timestamp":1798692075961}');
INSERT INTO public.run_events VALUES (4, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"finished","runId":"finished","protocolVersion":"1.0","timestamp":1798692076007}');
INSERT INTO public.run_events VALUES (4, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T04:41:16.007Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:16.007Z"},"timestamp":1798692076007}');
INSERT INTO public.run_events VALUES (4, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798692076014}');
INSERT INTO public.run_events VALUES (4, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_4","toolCallName":"pay","parentMessageId":"e81ca017-e41f-49d5-a2a7-980f5ad9af1a","timestamp":1798692076015}');
INSERT INTO public.run_events VALUES (4, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_4","delta":"{\"to\": \"Bob\"}"}');
INSERT INTO public.run_events VALUES (4, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_4","timestamp":1798692076016}');
INSERT INTO public.run_events VALUES (4, 7, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"e6a8475b-e2a7-4095-bb6e-6108353508ae","toolCallId":"call_4","role":"tool","content":"Paid Bob.","metadata":{"failed":false,"durationMs":4},"timestamp":1798692076021}');
INSERT INTO public.run_events VALUES (4, 8, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":2,"stop":"end","responseModel":"test"},"timestamp":1798692076021}');
INSERT INTO public.run_events VALUES (4, 9, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798692076023}');
INSERT INTO public.run_events VALUES (4, 10, 'TEXT_MESSAGE_START', '{"type":"TEXT_MESSAGE_START","messageId":"cca8e4a5-53da-451f-a885-c481c96b9f07","role":"assistant","timestamp":1798692076025}');
INSERT INTO public.run_events VALUES (4, 11, 'TEXT_MESSAGE_CONTENT', '{"type":"TEXT_MESSAGE_CONTENT","messageId":"cca8e4a5-53da-451f-a885-c481c96b9f07","delta":"Bob is paid."}');
INSERT INTO public.run_events VALUES (4, 12, 'TEXT_MESSAGE_END', '{"type":"TEXT_MESSAGE_END","messageId":"cca8e4a5-53da-451f-a885-c481c96b9f07","timestamp":1798692076025}');
INSERT INTO public.run_events VALUES (4, 13, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":1,"stop":"end","responseModel":"test"},"timestamp":1798692076026}');
INSERT INTO public.run_events VALUES (4, 14, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"finished","runId":"finished","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:16.007Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:16.007Z"},"model":"scripted/test","costUsd":null},"timestamp":1798692076026}');
INSERT INTO public.run_events VALUES (5, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"waiting","runId":"waiting","protocolVersion":"1.0","timestamp":1798692076031}');
INSERT INTO public.run_events VALUES (5, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T04:41:16.031Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:16.031Z"},"timestamp":1798692076031}');
INSERT INTO public.run_events VALUES (5, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798692076036}');
INSERT INTO public.run_events VALUES (5, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_5","toolCallName":"refund","parentMessageId":"caf2f292-c2db-47d1-8298-b9549eb450b8","timestamp":1798692076041}');
INSERT INTO public.run_events VALUES (5, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_5","delta":"{\"to\": \"Cy\"}"}');
INSERT INTO public.run_events VALUES (5, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_5","timestamp":1798692076041}');
INSERT INTO public.run_events VALUES (5, 7, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":2,"stop":"end","responseModel":"test"},"timestamp":1798692076042}');
INSERT INTO public.run_events VALUES (5, 8, 'MESSAGES_SNAPSHOT', '{"type":"MESSAGES_SNAPSHOT","head":2,"extra":[],"timestamp":1798692076042}');
INSERT INTO public.run_events VALUES (5, 9, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"waiting","runId":"waiting","outcome":{"type":"interrupt","interrupts":[{"id":"034b66a4-6b94-531b-850f-e06b91e4c724","reason":"tool_call","message":"Allow refund?","toolCallId":"call_5","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-07T04:41:16.042Z","metadata":{"tool":"refund","arguments":{"to":"Cy"},"parameters":{"additionalProperties":false,"properties":{"to":{"type":"string"}},"required":["to"],"type":"object"},"requester":"ann"}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:16.031Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:16.031Z"},"model":"scripted/test","costUsd":null},"timestamp":1798692076042}');
INSERT INTO public.run_events VALUES (6, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"flying","runId":"flying","protocolVersion":"1.0","timestamp":1798692076068}');
INSERT INTO public.run_events VALUES (6, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T04:41:16.068Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:16.068Z"},"timestamp":1798692076068}');
INSERT INTO public.run_events VALUES (6, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798692076072}');
INSERT INTO public.run_events VALUES (6, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_6","toolCallName":"pay","parentMessageId":"d5b7e818-1c31-4258-b9bd-9f22f03a3570","timestamp":1798692076073}');
INSERT INTO public.run_events VALUES (6, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_6","delta":"{\"to\": \"Di\"}"}');
INSERT INTO public.run_events VALUES (6, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_6","timestamp":1798692076076}');
INSERT INTO public.run_events VALUES (6, 7, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"0cb2ca4d-61b1-412c-bb3f-238719fcc899","toolCallId":"call_6","role":"tool","content":"Paid Di.","metadata":{"failed":false,"durationMs":5},"timestamp":1798692076081}');
INSERT INTO public.run_events VALUES (6, 8, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":4,"stop":"end","responseModel":"test"},"timestamp":1798692076081}');
INSERT INTO public.run_events VALUES (6, 9, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798692076082}');
INSERT INTO public.run_events VALUES (6, 10, 'TEXT_MESSAGE_START', '{"type":"TEXT_MESSAGE_START","messageId":"de63ab76-3376-4d1d-b2de-6b45d85cf4d6","role":"assistant","timestamp":1798692076084}');
INSERT INTO public.run_events VALUES (6, 11, 'TEXT_MESSAGE_CONTENT', '{"type":"TEXT_MESSAGE_CONTENT","messageId":"de63ab76-3376-4d1d-b2de-6b45d85cf4d6","delta":"Di is"}');
INSERT INTO public.run_labels VALUES ('d7b4903dbf25140d', 1);
INSERT INTO public.run_labels VALUES ('29bd063e4d05759f', 2);
INSERT INTO public.runs VALUES (1, 'acme', '58c779f2-5b2e-454e-b236-d994675aaab3', 'bob', true, 1, 'support', '2a55cb063a3a3fe8', NULL, 'waiting', false, false, '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 0, false, 0, false, false, '{"metadata":{"amount":50}}', NULL, 1, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:15.716Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:15.716Z"},"model":"scripted/test","waiting":[{"id":"a15c55eb-5c2b-59bd-a62b-2f769b2187e4","toolCallId":"call_1","tool":"settle","waitsFor":[{"kind":"signal","name":"paid:50","until":null}]}]}}', 1798692075707, 1798692075842, 'bob', NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.runs VALUES (2, 'acme', 'a978f1bc-f035-4a30-9173-51314b887dd7', 'bob', true, 2, 'support', '2a55cb063a3a3fe8', NULL, 'waiting', false, false, '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 0, false, 0, false, false, '{"metadata":{"amount":250}}', NULL, 1, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:15.880Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:15.880Z"},"model":"scripted/test","waiting":[{"id":"f3f7f9e5-ca08-58b1-a0d5-91169e2cc89a","toolCallId":"call_2","tool":"settle","waitsFor":[{"kind":"approval","name":"settle","until":"2126-12-07T04:41:15.888Z","approvalId":"dfaae48f-2995-565f-9b03-1827d40f9163"}]}]}}', 1798692075878, 1798692075888, 'bob', NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.runs VALUES (3, 'acme', 'b091ea4f-9c47-4847-acac-07394c6afcc2', 'bob', true, 3, 'support', '2a55cb063a3a3fe8', NULL, 'completed', false, false, '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 0, false, 0, false, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:15.932Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:15.932Z"},"model":"scripted/test"}}', 1798692075923, 1798692075961, 'bob', NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.runs VALUES (4, 'default', 'finished', 'ann', true, 4, 'assistant', '3d7c938d0c7b96c3', NULL, 'completed', false, false, '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 0, false, 0, false, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:16.007Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:16.007Z"},"model":"scripted/test"}}', 1798692076005, 1798692076026, 'ann', NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.runs VALUES (5, 'default', 'waiting', 'ann', true, 5, 'assistant', '3d7c938d0c7b96c3', NULL, 'interrupted', false, false, '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 0, false, 0, false, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[{"id":"034b66a4-6b94-531b-850f-e06b91e4c724","reason":"tool_call","message":"Allow refund?","toolCallId":"call_5","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-07T04:41:16.042Z","metadata":{"tool":"refund","arguments":{"to":"Cy"},"parameters":{"additionalProperties":false,"properties":{"to":{"type":"string"}},"required":["to"],"type":"object"},"requester":"ann"}}],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T04:41:16.031Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T04:41:16.031Z"},"model":"scripted/test"}}', 1798692076030, 1798692076042, 'ann', NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.runs VALUES (6, 'default', 'flying', 'ann', true, 6, 'assistant', '3d7c938d0c7b96c3', NULL, 'running', false, false, '00ee2ffb-a4ad-4dbe-8b59-975ad8ea2cca', 0, false, 0, false, false, '{}', NULL, 1, NULL, 1798692076066, NULL, 'ann', NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.runs VALUES (7, 'default', 'queued', 'ann', true, 6, 'assistant', '3d7c938d0c7b96c3', NULL, 'queued', true, false, NULL, 0, false, 0, false, false, '{}', '[{"id":"12062cae-b4dc-4c25-8925-ab266ea1fd29","role":"user","content":"And then?"}]', NULL, NULL, 1798692076097, NULL, 'ann', NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.secret_agents VALUES (1, 'assistant', false, '[]');
INSERT INTO public.secrets VALUES (1, 'default', 'ann', 'BANK', true, '286dafcc9ad3556f', '7/1wdl3eTfgpeDSeUpd8ltWzh96AoYCbK0A5zNJd+9w/Z5v40Ec=', 1798692074361);
INSERT INTO public.signals VALUES ('acme', 'paid:250', '"early"', 1798692075912, 2798692075912);
INSERT INTO public.stored_agents VALUES (1, 'default', 'poet', 'ann', 1, false, '{"name":null,"description":"","metadata":{},"model":null,"allowed_models":[]}');
INSERT INTO public.tasks VALUES (1, 'default', '3bdfbe3f-a66a-4cdf-8150-d548a0a24f4e', 'ann', 'assistant', 'File it', '', '[]', NULL, false, NULL, 'ready', 0, false, 1798692074450, NULL, NULL, NULL, NULL, NULL, 1798692074450, 1798692074450);
INSERT INTO public.thread_labels VALUES ('d7b4903dbf25140d', 1);
INSERT INTO public.thread_labels VALUES ('29bd063e4d05759f', 2);
INSERT INTO public.threads VALUES (1, 'acme', 'signal', 'bob', 'support', 'Settle', NULL, NULL, NULL, 3, 3, NULL, '{"prompt":"36cd0711ee85ec37","has_waited":true,"watch_for_repeats":true}', NULL, 1798692075703, 1798692075716, NULL, '{"amount":50}');
INSERT INTO public.threads VALUES (2, 'acme', 'approver', 'bob', 'support', 'Settle', NULL, NULL, NULL, 3, 3, NULL, '{"prompt":"36cd0711ee85ec37","has_waited":true,"watch_for_repeats":true}', NULL, 1798692075878, 1798692075880, NULL, '{"amount":250}');
INSERT INTO public.threads VALUES (3, 'acme', 'doubt', 'bob', 'support', 'Wire Eve', NULL, NULL, NULL, 4, 4, NULL, '{"prompt":"36cd0711ee85ec37","watch_for_repeats":true}', NULL, 1798692075920, 1798692075932, NULL, NULL);
INSERT INTO public.threads VALUES (4, 'default', 'finished', 'ann', 'assistant', 'Pay Bob', NULL, NULL, NULL, 4, 4, NULL, '{"prompt":"c612beb945f3bf66"}', NULL, 1798692076005, 1798692076007, NULL, NULL);
INSERT INTO public.threads VALUES (5, 'default', 'waiting', 'ann', 'assistant', 'Refund Cy', NULL, NULL, NULL, 2, 2, NULL, '{"prompt":"c612beb945f3bf66"}', '{"turn":5,"calls":[],"private":{},"options":{}}', 1798692076030, 1798692076031, NULL, NULL);
INSERT INTO public.threads VALUES (6, 'default', 'flying', 'ann', 'assistant', 'Pay Di', NULL, NULL, NULL, 3, 3, NULL, '{"prompt":"c612beb945f3bf66"}', NULL, 1798692076065, 1798692076068, NULL, NULL);
INSERT INTO public.waits VALUES (1, 'a15c55eb-5c2b-59bd-a62b-2f769b2187e4', 1, 1, 'acme', 1, 'e6192256-e415-4ef7-bc16-5b878979422b', 'call_1', 'settle', '{"amount": 50}', '["3cd5dc7e757a50ce"]', '{"effect":"durable","id":"a15c55eb-5c2b-59bd-a62b-2f769b2187e4","tool":"settle","repeats":null,"fingerprints":["3cd5dc7e757a50ce"],"cut":[],"ran_seconds":0.0065304780000587925,"done":["bank"],"done_count":1,"wrote":true}', '[{"kind":"signal","name":"paid:50","until":null,"since":1798692075836}]', 'waiting', 'This call has not finished. It waits for the signal ''paid:50''. These of its actions are done: bank. It goes on by itself, and you will be given its result. Do not make it again.', 0, NULL, 1798692075850);
INSERT INTO public.waits VALUES (2, 'f3f7f9e5-ca08-58b1-a0d5-91169e2cc89a', 2, 2, 'acme', 2, 'a3eb6294-3187-4027-b26a-b982fe035778', 'call_2', 'settle', '{"amount": 250}', '["9720c40d0dc8f1c1"]', NULL, '[{"kind":"approval","name":"settle","until":4952292075888,"question":"dfaae48f-2995-565f-9b03-1827d40f9163"}]', 'waiting', 'This call has not finished. It waits for a person''s approval of settle (until 2126-12-07T04:41:15.888Z). It goes on by itself, and you will be given its result. Do not make it again.', 0, 4952292075888, 1798692075895);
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
