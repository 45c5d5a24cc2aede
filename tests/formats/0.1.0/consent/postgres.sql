-- Test keys: pdk_f338ebc1_4a1dda02b9e59780a3bca68d45670b054a80ce414e1b0e48,pdk_b7d13751_2af400ef1c3e77a5f80e53ab386f751dec506f0f9b253a7a,pdk_fa67f01a_b1b65b9a2eb1704d380808ae68a326698d548e9ab8b678fc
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
    created_at bigint NOT NULL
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
    created_at bigint NOT NULL
);
CREATE SEQUENCE public.automations_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.automations_key_seq OWNED BY public.automations.key;
CREATE TABLE public.checkpoints (
    run_key bigint NOT NULL,
    body text NOT NULL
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
    content text
);
CREATE SEQUENCE public.context_files_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.context_files_key_seq OWNED BY public.context_files.key;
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
    expires_at bigint NOT NULL
);
CREATE SEQUENCE public.interrupts_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.interrupts_key_seq OWNED BY public.interrupts.key;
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
    terms text NOT NULL,
    source text NOT NULL,
    source_id text,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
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
    private text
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
CREATE TABLE public.replicas (
    id text NOT NULL,
    seen_at bigint NOT NULL
);
CREATE TABLE public.run_events (
    run_key bigint NOT NULL,
    seq integer NOT NULL,
    type text NOT NULL,
    body text NOT NULL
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
    cost_usd double precision,
    created_at bigint NOT NULL,
    ended_at bigint
);
CREATE SEQUENCE public.runs_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.runs_key_seq OWNED BY public.runs.key;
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
    updated_at bigint NOT NULL
);
CREATE SEQUENCE public.threads_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.threads_key_seq OWNED BY public.threads.key;
ALTER TABLE ONLY public.audit_log ALTER COLUMN key SET DEFAULT nextval('public.audit_log_key_seq'::regclass);
ALTER TABLE ONLY public.automations ALTER COLUMN key SET DEFAULT nextval('public.automations_key_seq'::regclass);
ALTER TABLE ONLY public.context_files ALTER COLUMN key SET DEFAULT nextval('public.context_files_key_seq'::regclass);
ALTER TABLE ONLY public.interrupts ALTER COLUMN key SET DEFAULT nextval('public.interrupts_key_seq'::regclass);
ALTER TABLE ONLY public.memories ALTER COLUMN key SET DEFAULT nextval('public.memories_key_seq'::regclass);
ALTER TABLE ONLY public.runs ALTER COLUMN key SET DEFAULT nextval('public.runs_key_seq'::regclass);
ALTER TABLE ONLY public.secrets ALTER COLUMN key SET DEFAULT nextval('public.secrets_key_seq'::regclass);
ALTER TABLE ONLY public.skill_versions ALTER COLUMN key SET DEFAULT nextval('public.skill_versions_key_seq'::regclass);
ALTER TABLE ONLY public.stored_agents ALTER COLUMN key SET DEFAULT nextval('public.stored_agents_key_seq'::regclass);
ALTER TABLE ONLY public.tasks ALTER COLUMN key SET DEFAULT nextval('public.tasks_key_seq'::regclass);
ALTER TABLE ONLY public.threads ALTER COLUMN key SET DEFAULT nextval('public.threads_key_seq'::regclass);
INSERT INTO public.api_keys VALUES ('pdk_f338ebc1', '4f0ad552cfe9e037382f4966224ad3da95355d0be1ad7515f76088af7525f0bf', 'default', 'ann', false, 1798558697337);
INSERT INTO public.api_keys VALUES ('pdk_b7d13751', '42909164b6dcd84dc6d4815ddcc121f154adf8e27713fa36a5409e44aa72c0c1', 'default', 'bob', false, 1798558700686);
INSERT INTO public.api_keys VALUES ('pdk_fa67f01a', '71528b0a8b4c2ca45c046bfa4b6931b1edd31981bc26f119b472af75a7bf7340', 'default', 'root', true, 1798558702847);
INSERT INTO public.audit_log VALUES (1, 'default', '(operator)', 'key.create', 'pdk_f338ebc1', '{"user":"ann","admin":false}', 1798558697346);
INSERT INTO public.audit_log VALUES (2, 'default', '(operator)', 'key.create', 'pdk_b7d13751', '{"user":"bob","admin":false}', 1798558700691);
INSERT INTO public.audit_log VALUES (3, 'default', '(operator)', 'key.create', 'pdk_fa67f01a', '{"user":"root","admin":true}', 1798558702850);
INSERT INTO public.audit_log VALUES (4, 'default', 'ann', 'run.start', 'doubt', '{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"doubt"}', 1798558703118);
INSERT INTO public.audit_log VALUES (5, 'default', 'ann', 'run.start', '92023ba4-4844-480d-8c28-133306eab62c', '{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"delegated"}', 1798558703607);
INSERT INTO public.audit_log VALUES (6, 'default', 'ann', 'run.start', 'b1ee98fe-ab10-5359-9d66-053df452dfd3', '{"agent":"clerk","version":"5f8339553f15cef1","threadId":"6a8a2470-ad65-5cec-bb19-ed12da8b0915"}', 1798558703711);
INSERT INTO public.audit_log VALUES (7, 'default', 'ann', 'run.start', 'd15afc89-d3ed-4685-88b3-30bb3b1d6a37', '{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"idempotent"}', 1798558703902);
INSERT INTO public.audit_log VALUES (8, 'default', 'ann', 'run.start', 'read', '{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"read"}', 1798558703994);
INSERT INTO public.audit_log VALUES (9, 'default', 'ann', 'run.start', 'hers', '{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"shared"}', 1798558704091);
INSERT INTO public.audit_log VALUES (10, 'default', 'ann', 'thread.share', 'shared', '{"user":"bob","level":"contribute"}', 1798558704152);
INSERT INTO public.audit_log VALUES (11, 'default', 'bob', 'run.start', 'his', '{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"shared"}', 1798558704188);
INSERT INTO public.audit_log VALUES (12, 'default', 'ann', 'run.start', '5607b692-f5d7-4282-b6de-c822ddb9422e', '{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"asks-again"}', 1798558704283);
INSERT INTO public.audit_log VALUES (13, 'default', 'root', 'run.start', '7993523b-99c0-41f3-983c-9bc124ab317c', '{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"asks-again"}', 1798558704352);
INSERT INTO public.audit_log VALUES (14, 'default', 'root', 'approval.approve', '594bc469-b35f-57d2-a866-54a6c08a3393', '{"agent":"assistant","runId":"7993523b-99c0-41f3-983c-9bc124ab317c","question":"Allow refund?"}', 1798558704358);
INSERT INTO public.audit_log VALUES (15, 'default', 'ann', 'run.start', 'cad62efd-a6ff-4383-91fb-1adb645c761c', '{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"flying"}', 1798558704413);
INSERT INTO public.audit_log VALUES (16, 'default', 'root', 'run.start', 'flying', '{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"flying"}', 1798558704458);
INSERT INTO public.audit_log VALUES (17, 'default', 'root', 'approval.approve', '377611b8-1162-59a7-ab34-7d17e9f42769', '{"agent":"assistant","runId":"flying","question":"Allow refund?"}', 1798558704459);
INSERT INTO public.audit_log VALUES (18, 'default', 'ann', 'run.start', 'd7d80727-40df-4bcb-a7ea-d0e05f4e09bc', '{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"delegating"}', 1798558704487);
INSERT INTO public.audit_log VALUES (19, 'default', 'ann', 'run.start', '2f03c9ee-f743-5f5a-a82b-08de4c681f63', '{"agent":"clerk","version":"5f8339553f15cef1","threadId":"ac58a102-214d-547e-8bd2-8e956b12acad"}', 1798558704524);
INSERT INTO public.audit_log VALUES (20, 'default', 'root', 'run.start', 'delegating', '{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"delegating"}', 1798558704619);
INSERT INTO public.audit_log VALUES (21, 'default', 'root', 'approval.approve', '31789885-2c26-5ce9-98d2-b1221aebae3c', '{"agent":"assistant","runId":"delegating","question":"Allow refund?"}', 1798558704621);
INSERT INTO public.audit_log VALUES (22, 'default', 'root', 'run.start', 'b456ff43-3fb4-587b-8bc7-100f25824f20', '{"agent":"clerk","version":"5f8339553f15cef1","threadId":"ac58a102-214d-547e-8bd2-8e956b12acad"}', 1798558704677);
INSERT INTO public.audit_log VALUES (23, 'default', 'root', 'approval.approve', '16a2f92b-c0dc-57a6-8ee0-9aa40d32b349', '{"agent":"clerk","runId":"b456ff43-3fb4-587b-8bc7-100f25824f20","question":"Allow refund?"}', 1798558704679);
INSERT INTO public.checkpoints VALUES (5, '{"clock":1798558703996,"turn":5,"step":1,"calls":0,"started":["call_5"],"unsure":[],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:23.996Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.996Z"},"model":"scripted/test"},"private":{},"version":1}');
INSERT INTO public.checkpoints VALUES (1, '{"clock":1798558703128,"turn":1,"step":1,"calls":1,"started":[],"unsure":["wire"],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:23.128Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.128Z"},"model":"scripted/test"},"private":{},"version":1}');
INSERT INTO public.checkpoints VALUES (7, '{"clock":1798558704195,"turn":7,"step":1,"calls":1,"started":[],"unsure":["wire"],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.195Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.195Z"},"model":"scripted/test"},"private":{},"version":1}');
INSERT INTO public.checkpoints VALUES (9, '{"clock":1798558704363,"turn":8,"step":0,"calls":1,"started":[],"unsure":[],"usage":{},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.363Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.363Z"}},"private":{},"version":1}');
INSERT INTO public.checkpoints VALUES (3, '{"clock":1798558703719,"turn":3,"step":1,"calls":1,"started":[],"unsure":["wire"],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:23.719Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.719Z"},"model":"scripted/test"},"private":{},"version":1}');
INSERT INTO public.checkpoints VALUES (11, '{"clock":1798558704466,"turn":10,"step":0,"calls":1,"started":[],"unsure":[],"usage":{},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.466Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.466Z"}},"private":{},"version":1}');
INSERT INTO public.checkpoints VALUES (2, '{"clock":1798558703610,"turn":2,"step":1,"calls":1,"started":[],"unsure":[],"usage":{"scripted/test":{"input_tokens":30,"output_tokens":15,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:23.610Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.610Z"},"model":"scripted/test"},"private":{"relayed":{"b1ee98fe-ab10-5359-9d66-053df452dfd3":14}},"version":1}');
INSERT INTO public.checkpoints VALUES (4, '{"clock":1798558703905,"turn":4,"step":1,"calls":1,"started":[],"unsure":[],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:23.905Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.905Z"},"model":"scripted/test"},"private":{},"version":1}');
INSERT INTO public.checkpoints VALUES (13, '{"clock":1798558704525,"turn":13,"step":0,"calls":0,"started":[],"unsure":[],"usage":{},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.525Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.525Z"}},"private":{},"version":1}');
INSERT INTO public.checkpoints VALUES (14, '{"clock":1798558704637,"turn":12,"step":0,"calls":0,"started":["call_10"],"unsure":[],"usage":{},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.637Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.637Z"}},"private":{"relayed":{"2f03c9ee-f743-5f5a-a82b-08de4c681f63":9,"b456ff43-3fb4-587b-8bc7-100f25824f20":3}},"version":1}');
INSERT INTO public.checkpoints VALUES (12, '{"clock":1798558704489,"turn":12,"step":1,"calls":0,"started":["call_10"],"unsure":[],"usage":{"scripted/test":{"input_tokens":20,"output_tokens":10,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.489Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.489Z"},"model":"scripted/test"},"private":{"relayed":{"2f03c9ee-f743-5f5a-a82b-08de4c681f63":9}},"version":1}');
INSERT INTO public.checkpoints VALUES (15, '{"clock":1798558704692,"turn":13,"step":0,"calls":1,"started":[],"unsure":[],"usage":{},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.692Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.692Z"}},"private":{},"version":1}');
INSERT INTO public.interrupts VALUES (1, '594bc469-b35f-57d2-a866-54a6c08a3393', 9, 8, 8, '33f6d35b1ac67ee3', '{"id":"594bc469-b35f-57d2-a866-54a6c08a3393","reason":"tool_call","message":"Allow refund?","toolCallId":"call_7","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:24.293Z","metadata":{"tool":"refund","arguments":{}}}', 'resolved', '{"approved":true}', 'root', 9, 1798558704293, 4952158704293);
INSERT INTO public.interrupts VALUES (2, 'c62f54a5-8f2f-5241-bb08-250464110412', 9, 9, 8, '33f6d35b1ac67ee3', '{"id":"c62f54a5-8f2f-5241-bb08-250464110412","reason":"tool_call","message":"Allow refund?","toolCallId":"call_8","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:24.390Z","metadata":{"tool":"refund","arguments":{}}}', 'open', NULL, NULL, NULL, 1798558704390, 4952158704390);
INSERT INTO public.interrupts VALUES (3, '377611b8-1162-59a7-ab34-7d17e9f42769', 11, 10, 10, '33f6d35b1ac67ee3', '{"id":"377611b8-1162-59a7-ab34-7d17e9f42769","reason":"tool_call","message":"Allow refund?","toolCallId":"call_9","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:24.421Z","metadata":{"tool":"refund","arguments":{}}}', 'resolved', '{"approved":true}', 'root', 11, 1798558704421, 4952158704421);
INSERT INTO public.interrupts VALUES (5, '31789885-2c26-5ce9-98d2-b1221aebae3c', 13, 12, 12, '33f6d35b1ac67ee3', '{"subagentRunId":"2f03c9ee-f743-5f5a-a82b-08de4c681f63","id":"31789885-2c26-5ce9-98d2-b1221aebae3c","reason":"tool_call","message":"Allow refund?","toolCallId":"ac58a102-call_11","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:24.541Z","metadata":{"tool":"refund","arguments":{},"delegates":["clerk"]}}', 'resolved', '{"approved":true}', 'root', 14, 1798558704570, 4952158704541);
INSERT INTO public.interrupts VALUES (4, '16a2f92b-c0dc-57a6-8ee0-9aa40d32b349', 14, 13, 13, '5f8339553f15cef1', '{"id":"16a2f92b-c0dc-57a6-8ee0-9aa40d32b349","reason":"tool_call","message":"Allow refund?","toolCallId":"call_11","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:24.541Z","metadata":{"tool":"refund","arguments":{}}}', 'resolved', '{"approved":true}', 'root', 15, 1798558704541, 4952158704541);
INSERT INTO public.messages VALUES (1, 1, 0, '71843e60-2b18-427a-8f98-50b437a0e4f3', '3c5c8a1fdb206886', '49cb699b64edd571', 1, 1, '{"id":"71843e60-2b18-427a-8f98-50b437a0e4f3","role":"user","content":"Hello"}', NULL);
INSERT INTO public.messages VALUES (1, 2, 1, 'fac330fd-aa9e-4caa-a2ce-a937fc163d71', '', '49cb699b64edd571', 1, 1, '{"id":"fac330fd-aa9e-4caa-a2ce-a937fc163d71","role":"assistant","content":"","tool_calls":[["call_1","wire","{\"to\": \"Cy\", \"amount\": 5.0}"]]}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (1, 3, 2, '4e8b02cb-4c9f-4fd6-b1c9-82912676a14f', '', '49cb699b64edd571', 1, 1, '{"id":"4e8b02cb-4c9f-4fd6-b1c9-82912676a14f","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","tool_call_id":"call_1","failed":true}', NULL);
INSERT INTO public.messages VALUES (1, 4, 3, '1997651e-fd51-4876-ba24-9793ccdf9533', '', '49cb699b64edd571', 1, 1, '{"id":"1997651e-fd51-4876-ba24-9793ccdf9533","role":"assistant","content":"Unsure."}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (2, 1, 0, '71843e60-2b18-427a-8f98-50b437a0e4f3', '3c5c8a1fdb206886', '49cb699b64edd571', NULL, 1, '{"id":"71843e60-2b18-427a-8f98-50b437a0e4f3","role":"user","content":"Hello"}', NULL);
INSERT INTO public.messages VALUES (2, 2, 1, 'fac330fd-aa9e-4caa-a2ce-a937fc163d71', '', '49cb699b64edd571', NULL, 1, '{"id":"fac330fd-aa9e-4caa-a2ce-a937fc163d71","role":"assistant","content":"","tool_calls":[["call_1","wire","{\"to\": \"Cy\", \"amount\": 5.0}"]]}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (2, 3, 2, '4e8b02cb-4c9f-4fd6-b1c9-82912676a14f', '', '49cb699b64edd571', NULL, 1, '{"id":"4e8b02cb-4c9f-4fd6-b1c9-82912676a14f","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","tool_call_id":"call_1","failed":true}', NULL);
INSERT INTO public.messages VALUES (2, 4, 3, '1997651e-fd51-4876-ba24-9793ccdf9533', '', '49cb699b64edd571', NULL, 1, '{"id":"1997651e-fd51-4876-ba24-9793ccdf9533","role":"assistant","content":"Unsure."}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (3, 1, 0, '8cd6bfd7-728c-45f6-89b6-810bfc88c729', '3c5c8a1fdb206886', '4cdefd44e437a81e', 2, 2, '{"id":"8cd6bfd7-728c-45f6-89b6-810bfc88c729","role":"user","content":"Hello"}', NULL);
INSERT INTO public.messages VALUES (3, 2, 1, 'd78d649b-b328-4c9f-b8ed-101e499cb231', '', '4cdefd44e437a81e', 2, 2, '{"id":"d78d649b-b328-4c9f-b8ed-101e499cb231","role":"assistant","content":"","tool_calls":[["call_2","agent_clerk","{\"input\": \"Wire\"}"]]}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (4, 1, 0, 'acbb5a8e-bd76-45fc-b748-ad75f328a96e', '38c7827ac2f2a417', '7adee031e51866c2', 3, 3, '{"id":"acbb5a8e-bd76-45fc-b748-ad75f328a96e","role":"user","content":"Wire"}', NULL);
INSERT INTO public.messages VALUES (4, 2, 1, '2af1fc69-c481-4d76-b512-fb5f21a2d04d', '', '7adee031e51866c2', 3, 3, '{"id":"2af1fc69-c481-4d76-b512-fb5f21a2d04d","role":"assistant","content":"","tool_calls":[["call_3","wire","{\"to\": \"Di\"}"]]}', '{"prompt":"e51dbffa944cf976"}');
INSERT INTO public.messages VALUES (4, 3, 2, 'd6f350a9-c63f-40bc-8032-c524caeb55f9', '', '7adee031e51866c2', 3, 3, '{"id":"d6f350a9-c63f-40bc-8032-c524caeb55f9","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","tool_call_id":"call_3","failed":true}', NULL);
INSERT INTO public.messages VALUES (4, 4, 3, '4f6be74c-8c23-4bab-8e9d-cc438920c526', '', '7adee031e51866c2', 3, 3, '{"id":"4f6be74c-8c23-4bab-8e9d-cc438920c526","role":"assistant","content":"OK"}', '{"prompt":"e51dbffa944cf976"}');
INSERT INTO public.messages VALUES (3, 3, 2, 'a38c72f5-1d6f-42da-ae4d-b727a90fc48a', '', '4cdefd44e437a81e', 2, 2, '{"id":"a38c72f5-1d6f-42da-ae4d-b727a90fc48a","role":"tool","content":"{\"text\":\"OK\",\"status\":\"completed\"}","tool_call_id":"call_2"}', NULL);
INSERT INTO public.messages VALUES (3, 4, 3, 'f5a2e086-fa45-45ad-9b78-48885f6e34e4', '', '4cdefd44e437a81e', 2, 2, '{"id":"f5a2e086-fa45-45ad-9b78-48885f6e34e4","role":"assistant","content":"OK"}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (5, 1, 0, 'd9e9710b-8fdc-4f8b-85e3-1695057b131e', '3c5c8a1fdb206886', '456d09c2e2c32c0b', 4, 4, '{"id":"d9e9710b-8fdc-4f8b-85e3-1695057b131e","role":"user","content":"Hello"}', NULL);
INSERT INTO public.messages VALUES (5, 2, 1, 'e2b2989b-cad5-4ddd-aabb-30ddc46f381b', '', '456d09c2e2c32c0b', 4, 4, '{"id":"e2b2989b-cad5-4ddd-aabb-30ddc46f381b","role":"assistant","content":"","tool_calls":[["call_4","reserve","{}"]]}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (5, 3, 2, '9d5c6042-b0cd-4c1c-9656-cf3286063591', '', '456d09c2e2c32c0b', 4, 4, '{"id":"9d5c6042-b0cd-4c1c-9656-cf3286063591","role":"tool","content":"The call timed out after 0.05 seconds.","tool_call_id":"call_4","failed":true}', NULL);
INSERT INTO public.messages VALUES (5, 4, 3, '9913f11e-c966-45cf-ba6c-9578c6a6eb18', '', '456d09c2e2c32c0b', 4, 4, '{"id":"9913f11e-c966-45cf-ba6c-9578c6a6eb18","role":"assistant","content":"OK"}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (6, 1, 0, '5bf823f3-986b-4043-9147-8cac946f65f4', '3c5c8a1fdb206886', 'c9d0526b5e3fe8b2', 5, 5, '{"id":"5bf823f3-986b-4043-9147-8cac946f65f4","role":"user","content":"Hello"}', NULL);
INSERT INTO public.messages VALUES (6, 2, 1, '97357713-1193-404a-b0d5-8716c5c442b7', '', 'c9d0526b5e3fe8b2', 5, 5, '{"id":"97357713-1193-404a-b0d5-8716c5c442b7","role":"assistant","content":"","tool_calls":[["call_5","look","{}"]]}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (6, 3, 2, 'a4598e6e-c05f-4f35-8ac3-abd6b1ddb497', '', 'c9d0526b5e3fe8b2', 5, 5, '{"id":"a4598e6e-c05f-4f35-8ac3-abd6b1ddb497","role":"tool","content":"The call was stopped: the run was cancelled.","tool_call_id":"call_5","failed":true}', NULL);
INSERT INTO public.messages VALUES (7, 1, 0, '152adfee-99be-4f30-91c1-f37d9167f37a', '90d0d3b1a3be71d0', '7b0ca82f2714fcf3', 6, 6, '{"id":"152adfee-99be-4f30-91c1-f37d9167f37a","role":"user","content":"Hers"}', NULL);
INSERT INTO public.messages VALUES (7, 2, 1, 'df813fb2-65f3-44b6-a93a-f252359e4372', '', '7b0ca82f2714fcf3', 6, 6, '{"id":"df813fb2-65f3-44b6-a93a-f252359e4372","role":"assistant","content":"OK"}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (7, 3, 2, '83963174-8832-4afe-9a13-35ed85fae6f9', 'd121ab49b939187f', '10d0cd48e3d61682', 7, 7, '{"id":"83963174-8832-4afe-9a13-35ed85fae6f9","role":"user","content":"His"}', NULL);
INSERT INTO public.messages VALUES (7, 4, 3, '5ab9c2eb-d8c5-4328-8afe-14b5a3f40b79', '', '10d0cd48e3d61682', 7, 7, '{"id":"5ab9c2eb-d8c5-4328-8afe-14b5a3f40b79","role":"assistant","content":"","tool_calls":[["call_6","wire","{\"to\": \"Eve\"}"]]}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (7, 5, 4, '6cabd14c-c4df-4d03-b977-d7470fda1680', '', '10d0cd48e3d61682', 7, 7, '{"id":"6cabd14c-c4df-4d03-b977-d7470fda1680","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","tool_call_id":"call_6","failed":true}', NULL);
INSERT INTO public.messages VALUES (7, 6, 5, '4d359659-fb38-47c2-84fe-62db752451cd', '', '10d0cd48e3d61682', 7, 7, '{"id":"4d359659-fb38-47c2-84fe-62db752451cd","role":"assistant","content":"OK"}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (9, 1, 0, 'c9990d66-c81a-4f57-afee-f5c3c9c5d29e', '3c5c8a1fdb206886', '13c2b7539ee575a2', 8, 8, '{"id":"c9990d66-c81a-4f57-afee-f5c3c9c5d29e","role":"user","content":"Hello"}', NULL);
INSERT INTO public.messages VALUES (9, 2, 1, 'db19af41-0897-4148-978a-985c4871f5c6', '', '13c2b7539ee575a2', 8, 8, '{"id":"db19af41-0897-4148-978a-985c4871f5c6","role":"assistant","content":"","tool_calls":[["call_7","refund","{}"]]}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (9, 3, 2, '0ebe7121-876d-43af-bb69-2f235ba185cf', '', '13c2b7539ee575a2', 9, 8, '{"id":"0ebe7121-876d-43af-bb69-2f235ba185cf","role":"tool","content":"root refunded","tool_call_id":"call_7"}', NULL);
INSERT INTO public.messages VALUES (9, 4, 3, 'ee177d7f-69d3-48c5-be2b-34655a6a8514', '', '13c2b7539ee575a2', 9, 8, '{"id":"ee177d7f-69d3-48c5-be2b-34655a6a8514","role":"assistant","content":"","tool_calls":[["call_8","refund","{}"]]}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (11, 1, 0, 'ea2f0a86-6805-4b51-a859-46ad9a0b0886', '3c5c8a1fdb206886', 'e8f09e10d2a67d40', 10, 10, '{"id":"ea2f0a86-6805-4b51-a859-46ad9a0b0886","role":"user","content":"Hello"}', NULL);
INSERT INTO public.messages VALUES (11, 2, 1, '74fb1de2-051a-4fc7-b3c8-abfc44eb5386', '', 'e8f09e10d2a67d40', 10, 10, '{"id":"74fb1de2-051a-4fc7-b3c8-abfc44eb5386","role":"assistant","content":"","tool_calls":[["call_9","refund","{}"]]}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (11, 3, 2, 'e9b90398-8d31-4593-824d-5ca6b45de2d5', '', 'e8f09e10d2a67d40', 11, 10, '{"id":"e9b90398-8d31-4593-824d-5ca6b45de2d5","role":"tool","content":"root refunded","tool_call_id":"call_9"}', NULL);
INSERT INTO public.messages VALUES (13, 1, 0, '04f9d597-4e73-4266-9699-b0ac0e077736', '3c5c8a1fdb206886', '352b585526524a8c', 12, 12, '{"id":"04f9d597-4e73-4266-9699-b0ac0e077736","role":"user","content":"Hello"}', NULL);
INSERT INTO public.messages VALUES (13, 2, 1, '3d229b4b-3f30-4f61-817d-248504470699', '', '352b585526524a8c', 12, 12, '{"id":"3d229b4b-3f30-4f61-817d-248504470699","role":"assistant","content":"","tool_calls":[["call_10","agent_clerk","{\"input\": \"Refund\"}"]]}', '{"prompt":"9362a02b8b802a3e"}');
INSERT INTO public.messages VALUES (14, 1, 0, 'e427d710-25d1-4413-9cdb-7c1b4f3df333', 'e2e4d68955169196', '1ba890f891252144', 13, 13, '{"id":"e427d710-25d1-4413-9cdb-7c1b4f3df333","role":"user","content":"Refund"}', NULL);
INSERT INTO public.messages VALUES (14, 2, 1, '2bde8fa8-45ed-4cb0-ac82-c8ecd92ed781', '', '1ba890f891252144', 13, 13, '{"id":"2bde8fa8-45ed-4cb0-ac82-c8ecd92ed781","role":"assistant","content":"","tool_calls":[["call_11","refund","{}"]]}', '{"prompt":"e51dbffa944cf976"}');
INSERT INTO public.messages VALUES (14, 3, 2, '0140a400-5821-48af-aa58-289eaede8464', '', '1ba890f891252144', 15, 13, '{"id":"0140a400-5821-48af-aa58-289eaede8464","role":"tool","content":"root refunded","tool_call_id":"call_11"}', NULL);
INSERT INTO public.perdure_version VALUES ('0002');
INSERT INTO public.prompts VALUES (1, '9362a02b8b802a3e', '{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO public.prompts VALUES (3, '9362a02b8b802a3e', '{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO public.prompts VALUES (4, 'e51dbffa944cf976', '{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami"]}');
INSERT INTO public.prompts VALUES (5, '9362a02b8b802a3e', '{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO public.prompts VALUES (6, '9362a02b8b802a3e', '{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO public.prompts VALUES (7, '9362a02b8b802a3e', '{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO public.prompts VALUES (9, '9362a02b8b802a3e', '{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO public.prompts VALUES (11, '9362a02b8b802a3e', '{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO public.prompts VALUES (13, '9362a02b8b802a3e', '{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO public.prompts VALUES (14, 'e51dbffa944cf976', '{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami"]}');
INSERT INTO public.replicas VALUES ('fc54804f-cd47-4393-a844-b53d64d821d1', 1798558704076);
INSERT INTO public.run_events VALUES (1, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"doubt","runId":"doubt","protocolVersion":"1.0","timestamp":1798558703129}');
INSERT INTO public.run_events VALUES (1, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:23.128Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.128Z"},"timestamp":1798558703129}');
INSERT INTO public.run_events VALUES (1, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558703427}');
INSERT INTO public.run_events VALUES (1, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_1","toolCallName":"wire","parentMessageId":"fac330fd-aa9e-4caa-a2ce-a937fc163d71","timestamp":1798558703437}');
INSERT INTO public.run_events VALUES (1, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_1","delta":"{\"to\": \"Cy\", \"amount\": 5.0}"}');
INSERT INTO public.run_events VALUES (1, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_1","timestamp":1798558703444}');
INSERT INTO public.run_events VALUES (1, 7, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"4e8b02cb-4c9f-4fd6-b1c9-82912676a14f","toolCallId":"call_1","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","metadata":{"failed":true,"durationMs":62},"timestamp":1798558703507}');
INSERT INTO public.run_events VALUES (1, 8, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":16,"stop":"end"},"timestamp":1798558703507}');
INSERT INTO public.run_events VALUES (1, 9, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798558703514}');
INSERT INTO public.run_events VALUES (1, 10, 'TEXT_MESSAGE_START', '{"type":"TEXT_MESSAGE_START","messageId":"1997651e-fd51-4876-ba24-9793ccdf9533","role":"assistant","timestamp":1798558703522}');
INSERT INTO public.run_events VALUES (1, 11, 'TEXT_MESSAGE_CONTENT', '{"type":"TEXT_MESSAGE_CONTENT","messageId":"1997651e-fd51-4876-ba24-9793ccdf9533","delta":"Unsure."}');
INSERT INTO public.run_events VALUES (1, 12, 'TEXT_MESSAGE_END', '{"type":"TEXT_MESSAGE_END","messageId":"1997651e-fd51-4876-ba24-9793ccdf9533","timestamp":1798558703522}');
INSERT INTO public.run_events VALUES (1, 13, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":8,"stop":"end"},"timestamp":1798558703522}');
INSERT INTO public.run_events VALUES (1, 14, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"doubt","runId":"doubt","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:23.128Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.128Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558703522}');
INSERT INTO public.run_events VALUES (2, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"delegated","runId":"92023ba4-4844-480d-8c28-133306eab62c","protocolVersion":"1.0","timestamp":1798558703610}');
INSERT INTO public.run_events VALUES (2, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:23.610Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.610Z"},"timestamp":1798558703610}');
INSERT INTO public.run_events VALUES (2, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558703610}');
INSERT INTO public.run_events VALUES (2, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_2","toolCallName":"agent_clerk","parentMessageId":"d78d649b-b328-4c9f-b8ed-101e499cb231","timestamp":1798558703618}');
INSERT INTO public.run_events VALUES (2, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_2","delta":"{\"input\": \"Wire\"}"}');
INSERT INTO public.run_events VALUES (2, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_2","timestamp":1798558703619}');
INSERT INTO public.run_events VALUES (3, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"6a8a2470-ad65-5cec-bb19-ed12da8b0915","runId":"b1ee98fe-ab10-5359-9d66-053df452dfd3","protocolVersion":"1.0","timestamp":1798558703719}');
INSERT INTO public.run_events VALUES (3, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:23.719Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.719Z"},"timestamp":1798558703719}');
INSERT INTO public.run_events VALUES (3, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558703724}');
INSERT INTO public.run_events VALUES (2, 7, 'SUBAGENT_STARTED', '{"type":"SUBAGENT_STARTED","subagentRunId":"b1ee98fe-ab10-5359-9d66-053df452dfd3","name":"clerk","parentToolCallId":"call_2","timestamp":1798558703725}');
INSERT INTO public.run_events VALUES (3, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_3","toolCallName":"wire","parentMessageId":"2af1fc69-c481-4d76-b512-fb5f21a2d04d","timestamp":1798558703725}');
INSERT INTO public.run_events VALUES (3, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_3","delta":"{\"to\": \"Di\"}"}');
INSERT INTO public.run_events VALUES (3, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_3","timestamp":1798558703731}');
INSERT INTO public.run_events VALUES (2, 8, 'STEP_STARTED', '{"subagentRunId":"b1ee98fe-ab10-5359-9d66-053df452dfd3","type":"STEP_STARTED","stepName":"step-0","timestamp":1798558703733}');
INSERT INTO public.run_events VALUES (2, 9, 'TOOL_CALL_START', '{"subagentRunId":"b1ee98fe-ab10-5359-9d66-053df452dfd3","type":"TOOL_CALL_START","toolCallId":"6a8a2470-call_3","toolCallName":"wire","parentMessageId":"2af1fc69-c481-4d76-b512-fb5f21a2d04d","timestamp":1798558703743}');
INSERT INTO public.run_events VALUES (2, 10, 'TOOL_CALL_ARGS', '{"subagentRunId":"b1ee98fe-ab10-5359-9d66-053df452dfd3","type":"TOOL_CALL_ARGS","toolCallId":"6a8a2470-call_3","delta":"{\"to\": \"Di\"}"}');
INSERT INTO public.run_events VALUES (2, 11, 'TOOL_CALL_END', '{"subagentRunId":"b1ee98fe-ab10-5359-9d66-053df452dfd3","type":"TOOL_CALL_END","toolCallId":"6a8a2470-call_3","timestamp":1798558703743}');
INSERT INTO public.run_events VALUES (3, 7, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"d6f350a9-c63f-40bc-8032-c524caeb55f9","toolCallId":"call_3","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","metadata":{"failed":true,"durationMs":61},"timestamp":1798558703793}');
INSERT INTO public.run_events VALUES (3, 8, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":7,"stop":"end"},"timestamp":1798558703793}');
INSERT INTO public.run_events VALUES (3, 9, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798558703796}');
INSERT INTO public.run_events VALUES (2, 12, 'TOOL_CALL_RESULT', '{"subagentRunId":"b1ee98fe-ab10-5359-9d66-053df452dfd3","type":"TOOL_CALL_RESULT","messageId":"d6f350a9-c63f-40bc-8032-c524caeb55f9","toolCallId":"6a8a2470-call_3","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","metadata":{"failed":true,"durationMs":61},"timestamp":1798558703797}');
INSERT INTO public.run_events VALUES (12, 9, 'TOOL_CALL_START', '{"subagentRunId":"2f03c9ee-f743-5f5a-a82b-08de4c681f63","type":"TOOL_CALL_START","toolCallId":"ac58a102-call_11","toolCallName":"refund","parentMessageId":"2bde8fa8-45ed-4cb0-ac82-c8ecd92ed781","timestamp":1798558704558}');
INSERT INTO public.run_events VALUES (2, 13, 'STEP_FINISHED', '{"subagentRunId":"b1ee98fe-ab10-5359-9d66-053df452dfd3","type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":7,"stop":"end"},"timestamp":1798558703797}');
INSERT INTO public.run_events VALUES (3, 10, 'TEXT_MESSAGE_START', '{"type":"TEXT_MESSAGE_START","messageId":"4f6be74c-8c23-4bab-8e9d-cc438920c526","role":"assistant","timestamp":1798558703804}');
INSERT INTO public.run_events VALUES (3, 11, 'TEXT_MESSAGE_CONTENT', '{"type":"TEXT_MESSAGE_CONTENT","messageId":"4f6be74c-8c23-4bab-8e9d-cc438920c526","delta":"OK"}');
INSERT INTO public.run_events VALUES (3, 12, 'TEXT_MESSAGE_END', '{"type":"TEXT_MESSAGE_END","messageId":"4f6be74c-8c23-4bab-8e9d-cc438920c526","timestamp":1798558703804}');
INSERT INTO public.run_events VALUES (3, 13, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":8,"stop":"end"},"timestamp":1798558703805}');
INSERT INTO public.run_events VALUES (3, 14, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"6a8a2470-ad65-5cec-bb19-ed12da8b0915","runId":"b1ee98fe-ab10-5359-9d66-053df452dfd3","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:23.719Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.719Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558703805}');
INSERT INTO public.run_events VALUES (2, 14, 'STEP_STARTED', '{"subagentRunId":"b1ee98fe-ab10-5359-9d66-053df452dfd3","type":"STEP_STARTED","stepName":"step-1","timestamp":1798558703805}');
INSERT INTO public.run_events VALUES (2, 15, 'TEXT_MESSAGE_START', '{"subagentRunId":"b1ee98fe-ab10-5359-9d66-053df452dfd3","type":"TEXT_MESSAGE_START","messageId":"4f6be74c-8c23-4bab-8e9d-cc438920c526","role":"assistant","timestamp":1798558703810}');
INSERT INTO public.run_events VALUES (2, 16, 'TEXT_MESSAGE_CONTENT', '{"subagentRunId":"b1ee98fe-ab10-5359-9d66-053df452dfd3","type":"TEXT_MESSAGE_CONTENT","messageId":"4f6be74c-8c23-4bab-8e9d-cc438920c526","delta":"OK"}');
INSERT INTO public.run_events VALUES (2, 17, 'TEXT_MESSAGE_END', '{"subagentRunId":"b1ee98fe-ab10-5359-9d66-053df452dfd3","type":"TEXT_MESSAGE_END","messageId":"4f6be74c-8c23-4bab-8e9d-cc438920c526","timestamp":1798558703810}');
INSERT INTO public.run_events VALUES (2, 18, 'STEP_FINISHED', '{"subagentRunId":"b1ee98fe-ab10-5359-9d66-053df452dfd3","type":"STEP_FINISHED","stepName":"step-1","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":8,"stop":"end"},"timestamp":1798558703810}');
INSERT INTO public.run_events VALUES (2, 19, 'SUBAGENT_FINISHED', '{"type":"SUBAGENT_FINISHED","outcome":{"type":"success"},"subagentRunId":"b1ee98fe-ab10-5359-9d66-053df452dfd3","timestamp":1798558703819}');
INSERT INTO public.run_events VALUES (2, 20, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"a38c72f5-1d6f-42da-ae4d-b727a90fc48a","toolCallId":"call_2","role":"tool","content":"{\"text\":\"OK\",\"status\":\"completed\"}","metadata":{"failed":false,"durationMs":159},"timestamp":1798558703842}');
INSERT INTO public.run_events VALUES (2, 21, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":8,"stop":"end"},"timestamp":1798558703842}');
INSERT INTO public.run_events VALUES (2, 22, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798558703857}');
INSERT INTO public.run_events VALUES (2, 23, 'TEXT_MESSAGE_START', '{"type":"TEXT_MESSAGE_START","messageId":"f5a2e086-fa45-45ad-9b78-48885f6e34e4","role":"assistant","timestamp":1798558703870}');
INSERT INTO public.run_events VALUES (2, 24, 'TEXT_MESSAGE_CONTENT', '{"type":"TEXT_MESSAGE_CONTENT","messageId":"f5a2e086-fa45-45ad-9b78-48885f6e34e4","delta":"OK"}');
INSERT INTO public.run_events VALUES (2, 25, 'TEXT_MESSAGE_END', '{"type":"TEXT_MESSAGE_END","messageId":"f5a2e086-fa45-45ad-9b78-48885f6e34e4","timestamp":1798558703871}');
INSERT INTO public.run_events VALUES (2, 26, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":13,"stop":"end"},"timestamp":1798558703871}');
INSERT INTO public.run_events VALUES (2, 27, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"delegated","runId":"92023ba4-4844-480d-8c28-133306eab62c","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":40,"outputTokens":20,"totalTokens":60,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:23.610Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.610Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558703871}');
INSERT INTO public.run_events VALUES (4, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"idempotent","runId":"d15afc89-d3ed-4685-88b3-30bb3b1d6a37","protocolVersion":"1.0","timestamp":1798558703905}');
INSERT INTO public.run_events VALUES (4, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:23.905Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.905Z"},"timestamp":1798558703905}');
INSERT INTO public.run_events VALUES (4, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558703905}');
INSERT INTO public.run_events VALUES (4, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_4","toolCallName":"reserve","parentMessageId":"e2b2989b-cad5-4ddd-aabb-30ddc46f381b","timestamp":1798558703914}');
INSERT INTO public.run_events VALUES (4, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_4","delta":"{}"}');
INSERT INTO public.run_events VALUES (4, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_4","timestamp":1798558703914}');
INSERT INTO public.run_events VALUES (4, 7, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"9d5c6042-b0cd-4c1c-9656-cf3286063591","toolCallId":"call_4","role":"tool","content":"The call timed out after 0.05 seconds.","metadata":{"failed":true,"durationMs":55},"timestamp":1798558703970}');
INSERT INTO public.run_events VALUES (4, 8, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":9,"stop":"end"},"timestamp":1798558703970}');
INSERT INTO public.run_events VALUES (4, 9, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798558703974}');
INSERT INTO public.run_events VALUES (4, 10, 'TEXT_MESSAGE_START', '{"type":"TEXT_MESSAGE_START","messageId":"9913f11e-c966-45cf-ba6c-9578c6a6eb18","role":"assistant","timestamp":1798558703982}');
INSERT INTO public.run_events VALUES (4, 11, 'TEXT_MESSAGE_CONTENT', '{"type":"TEXT_MESSAGE_CONTENT","messageId":"9913f11e-c966-45cf-ba6c-9578c6a6eb18","delta":"OK"}');
INSERT INTO public.run_events VALUES (4, 12, 'TEXT_MESSAGE_END', '{"type":"TEXT_MESSAGE_END","messageId":"9913f11e-c966-45cf-ba6c-9578c6a6eb18","timestamp":1798558703982}');
INSERT INTO public.run_events VALUES (12, 8, 'STEP_STARTED', '{"subagentRunId":"2f03c9ee-f743-5f5a-a82b-08de4c681f63","type":"STEP_STARTED","stepName":"step-0","timestamp":1798558704541}');
INSERT INTO public.run_events VALUES (4, 13, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":7,"stop":"end"},"timestamp":1798558703982}');
INSERT INTO public.run_events VALUES (4, 14, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"idempotent","runId":"d15afc89-d3ed-4685-88b3-30bb3b1d6a37","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:23.905Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.905Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558703982}');
INSERT INTO public.run_events VALUES (5, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"read","runId":"read","protocolVersion":"1.0","timestamp":1798558703996}');
INSERT INTO public.run_events VALUES (5, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:23.996Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.996Z"},"timestamp":1798558703996}');
INSERT INTO public.run_events VALUES (5, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558703996}');
INSERT INTO public.run_events VALUES (5, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_5","toolCallName":"look","parentMessageId":"97357713-1193-404a-b0d5-8716c5c442b7","timestamp":1798558704002}');
INSERT INTO public.run_events VALUES (5, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_5","delta":"{}"}');
INSERT INTO public.run_events VALUES (5, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_5","timestamp":1798558704003}');
INSERT INTO public.run_events VALUES (5, 7, 'ACTIVITY_SNAPSHOT', '{"type":"ACTIVITY_SNAPSHOT","messageId":"call_5-progress","activityType":"progress","content":{"message":"Looking","toolCallId":"call_5"},"timestamp":1798558704021}');
INSERT INTO public.run_events VALUES (5, 8, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"a4598e6e-c05f-4f35-8ac3-abd6b1ddb497","toolCallId":"call_5","role":"tool","content":"The call was stopped: the run was cancelled.","metadata":{"failed":true},"timestamp":1798558704067}');
INSERT INTO public.run_events VALUES (5, 9, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":6,"stop":"end"},"timestamp":1798558704067}');
INSERT INTO public.run_events VALUES (5, 10, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"read","runId":"read","outcome":{"type":"cancelled"},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:23.996Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.996Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558704067}');
INSERT INTO public.run_events VALUES (6, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"shared","runId":"hers","protocolVersion":"1.0","timestamp":1798558704092}');
INSERT INTO public.run_events VALUES (6, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:24.092Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.092Z"},"timestamp":1798558704092}');
INSERT INTO public.run_events VALUES (6, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558704092}');
INSERT INTO public.run_events VALUES (6, 4, 'TEXT_MESSAGE_START', '{"type":"TEXT_MESSAGE_START","messageId":"df813fb2-65f3-44b6-a93a-f252359e4372","role":"assistant","timestamp":1798558704098}');
INSERT INTO public.run_events VALUES (6, 5, 'TEXT_MESSAGE_CONTENT', '{"type":"TEXT_MESSAGE_CONTENT","messageId":"df813fb2-65f3-44b6-a93a-f252359e4372","delta":"OK"}');
INSERT INTO public.run_events VALUES (6, 6, 'TEXT_MESSAGE_END', '{"type":"TEXT_MESSAGE_END","messageId":"df813fb2-65f3-44b6-a93a-f252359e4372","timestamp":1798558704098}');
INSERT INTO public.run_events VALUES (6, 7, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":5,"stop":"end"},"timestamp":1798558704098}');
INSERT INTO public.run_events VALUES (6, 8, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"shared","runId":"hers","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.092Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.092Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558704098}');
INSERT INTO public.run_events VALUES (7, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"shared","runId":"his","protocolVersion":"1.0","timestamp":1798558704195}');
INSERT INTO public.run_events VALUES (7, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:24.195Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.195Z"},"timestamp":1798558704195}');
INSERT INTO public.run_events VALUES (7, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558704195}');
INSERT INTO public.run_events VALUES (7, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_6","toolCallName":"wire","parentMessageId":"5ab9c2eb-d8c5-4328-8afe-14b5a3f40b79","timestamp":1798558704199}');
INSERT INTO public.run_events VALUES (7, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_6","delta":"{\"to\": \"Eve\"}"}');
INSERT INTO public.run_events VALUES (7, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_6","timestamp":1798558704199}');
INSERT INTO public.run_events VALUES (7, 7, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"6cabd14c-c4df-4d03-b977-d7470fda1680","toolCallId":"call_6","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","metadata":{"failed":true,"durationMs":54},"timestamp":1798558704253}');
INSERT INTO public.run_events VALUES (7, 8, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":4,"stop":"end"},"timestamp":1798558704253}');
INSERT INTO public.run_events VALUES (7, 9, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798558704255}');
INSERT INTO public.run_events VALUES (7, 10, 'TEXT_MESSAGE_START', '{"type":"TEXT_MESSAGE_START","messageId":"4d359659-fb38-47c2-84fe-62db752451cd","role":"assistant","timestamp":1798558704261}');
INSERT INTO public.run_events VALUES (7, 11, 'TEXT_MESSAGE_CONTENT', '{"type":"TEXT_MESSAGE_CONTENT","messageId":"4d359659-fb38-47c2-84fe-62db752451cd","delta":"OK"}');
INSERT INTO public.run_events VALUES (7, 12, 'TEXT_MESSAGE_END', '{"type":"TEXT_MESSAGE_END","messageId":"4d359659-fb38-47c2-84fe-62db752451cd","timestamp":1798558704262}');
INSERT INTO public.run_events VALUES (7, 13, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":6,"stop":"end"},"timestamp":1798558704262}');
INSERT INTO public.run_events VALUES (7, 14, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"shared","runId":"his","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.195Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.195Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558704262}');
INSERT INTO public.run_events VALUES (8, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"asks-again","runId":"5607b692-f5d7-4282-b6de-c822ddb9422e","protocolVersion":"1.0","timestamp":1798558704286}');
INSERT INTO public.run_events VALUES (8, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:24.286Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.286Z"},"timestamp":1798558704286}');
INSERT INTO public.run_events VALUES (8, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558704287}');
INSERT INTO public.run_events VALUES (8, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_7","toolCallName":"refund","parentMessageId":"db19af41-0897-4148-978a-985c4871f5c6","timestamp":1798558704290}');
INSERT INTO public.run_events VALUES (8, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_7","delta":"{}"}');
INSERT INTO public.run_events VALUES (8, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_7","timestamp":1798558704293}');
INSERT INTO public.run_events VALUES (8, 7, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":6,"stop":"end"},"timestamp":1798558704293}');
INSERT INTO public.run_events VALUES (8, 8, 'MESSAGES_SNAPSHOT', '{"type":"MESSAGES_SNAPSHOT","head":2,"extra":[],"timestamp":1798558704293}');
INSERT INTO public.run_events VALUES (8, 9, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"asks-again","runId":"5607b692-f5d7-4282-b6de-c822ddb9422e","outcome":{"type":"interrupt","interrupts":[{"id":"594bc469-b35f-57d2-a866-54a6c08a3393","reason":"tool_call","message":"Allow refund?","toolCallId":"call_7","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:24.293Z","metadata":{"tool":"refund","arguments":{}}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.286Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.286Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558704293}');
INSERT INTO public.run_events VALUES (9, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"asks-again","runId":"7993523b-99c0-41f3-983c-9bc124ab317c","protocolVersion":"1.0","timestamp":1798558704363}');
INSERT INTO public.run_events VALUES (9, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:24.363Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.363Z"},"timestamp":1798558704363}');
INSERT INTO public.run_events VALUES (9, 3, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"0ebe7121-876d-43af-bb69-2f235ba185cf","toolCallId":"call_7","role":"tool","content":"root refunded","metadata":{"failed":false,"durationMs":13},"timestamp":1798558704376}');
INSERT INTO public.run_events VALUES (9, 4, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558704382}');
INSERT INTO public.run_events VALUES (9, 5, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_8","toolCallName":"refund","parentMessageId":"ee177d7f-69d3-48c5-be2b-34655a6a8514","timestamp":1798558704390}');
INSERT INTO public.run_events VALUES (9, 6, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_8","delta":"{}"}');
INSERT INTO public.run_events VALUES (9, 7, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_8","timestamp":1798558704390}');
INSERT INTO public.run_events VALUES (9, 8, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":8,"stop":"end"},"timestamp":1798558704390}');
INSERT INTO public.run_events VALUES (9, 9, 'MESSAGES_SNAPSHOT', '{"type":"MESSAGES_SNAPSHOT","head":4,"extra":[],"timestamp":1798558704390}');
INSERT INTO public.run_events VALUES (9, 10, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"asks-again","runId":"7993523b-99c0-41f3-983c-9bc124ab317c","outcome":{"type":"interrupt","interrupts":[{"id":"c62f54a5-8f2f-5241-bb08-250464110412","reason":"tool_call","message":"Allow refund?","toolCallId":"call_8","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:24.390Z","metadata":{"tool":"refund","arguments":{}}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.363Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.363Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558704390}');
INSERT INTO public.run_events VALUES (10, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"flying","runId":"cad62efd-a6ff-4383-91fb-1adb645c761c","protocolVersion":"1.0","timestamp":1798558704414}');
INSERT INTO public.run_events VALUES (10, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:24.414Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.414Z"},"timestamp":1798558704414}');
INSERT INTO public.run_events VALUES (10, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558704417}');
INSERT INTO public.run_events VALUES (10, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_9","toolCallName":"refund","parentMessageId":"74fb1de2-051a-4fc7-b3c8-abfc44eb5386","timestamp":1798558704420}');
INSERT INTO public.run_events VALUES (10, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_9","delta":"{}"}');
INSERT INTO public.run_events VALUES (10, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_9","timestamp":1798558704420}');
INSERT INTO public.run_events VALUES (10, 7, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":3,"stop":"end"},"timestamp":1798558704421}');
INSERT INTO public.run_events VALUES (10, 8, 'MESSAGES_SNAPSHOT', '{"type":"MESSAGES_SNAPSHOT","head":2,"extra":[],"timestamp":1798558704421}');
INSERT INTO public.run_events VALUES (12, 10, 'TOOL_CALL_ARGS', '{"subagentRunId":"2f03c9ee-f743-5f5a-a82b-08de4c681f63","type":"TOOL_CALL_ARGS","toolCallId":"ac58a102-call_11","delta":"{}"}');
INSERT INTO public.run_events VALUES (12, 11, 'TOOL_CALL_END', '{"subagentRunId":"2f03c9ee-f743-5f5a-a82b-08de4c681f63","type":"TOOL_CALL_END","toolCallId":"ac58a102-call_11","timestamp":1798558704558}');
INSERT INTO public.run_events VALUES (10, 9, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"flying","runId":"cad62efd-a6ff-4383-91fb-1adb645c761c","outcome":{"type":"interrupt","interrupts":[{"id":"377611b8-1162-59a7-ab34-7d17e9f42769","reason":"tool_call","message":"Allow refund?","toolCallId":"call_9","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:24.421Z","metadata":{"tool":"refund","arguments":{}}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.414Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.414Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558704421}');
INSERT INTO public.run_events VALUES (11, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"flying","runId":"flying","protocolVersion":"1.0","timestamp":1798558704466}');
INSERT INTO public.run_events VALUES (11, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:24.466Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.466Z"},"timestamp":1798558704466}');
INSERT INTO public.run_events VALUES (11, 3, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"e9b90398-8d31-4593-824d-5ca6b45de2d5","toolCallId":"call_9","role":"tool","content":"root refunded","metadata":{"failed":false,"durationMs":4},"timestamp":1798558704471}');
INSERT INTO public.run_events VALUES (11, 4, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558704475}');
INSERT INTO public.run_events VALUES (12, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"delegating","runId":"d7d80727-40df-4bcb-a7ea-d0e05f4e09bc","protocolVersion":"1.0","timestamp":1798558704489}');
INSERT INTO public.run_events VALUES (12, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:24.489Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.489Z"},"timestamp":1798558704489}');
INSERT INTO public.run_events VALUES (12, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558704489}');
INSERT INTO public.run_events VALUES (12, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_10","toolCallName":"agent_clerk","parentMessageId":"3d229b4b-3f30-4f61-817d-248504470699","timestamp":1798558704496}');
INSERT INTO public.run_events VALUES (12, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_10","delta":"{\"input\": \"Refund\"}"}');
INSERT INTO public.run_events VALUES (12, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_10","timestamp":1798558704498}');
INSERT INTO public.run_events VALUES (13, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"ac58a102-214d-547e-8bd2-8e956b12acad","runId":"2f03c9ee-f743-5f5a-a82b-08de4c681f63","protocolVersion":"1.0","timestamp":1798558704525}');
INSERT INTO public.run_events VALUES (13, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:24.525Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.525Z"},"timestamp":1798558704525}');
INSERT INTO public.run_events VALUES (13, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558704533}');
INSERT INTO public.run_events VALUES (12, 7, 'SUBAGENT_STARTED', '{"type":"SUBAGENT_STARTED","subagentRunId":"2f03c9ee-f743-5f5a-a82b-08de4c681f63","name":"clerk","parentToolCallId":"call_10","timestamp":1798558704533}');
INSERT INTO public.run_events VALUES (13, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_11","toolCallName":"refund","parentMessageId":"2bde8fa8-45ed-4cb0-ac82-c8ecd92ed781","timestamp":1798558704540}');
INSERT INTO public.run_events VALUES (13, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_11","delta":"{}"}');
INSERT INTO public.run_events VALUES (13, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_11","timestamp":1798558704540}');
INSERT INTO public.run_events VALUES (13, 7, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":7,"stop":"end"},"timestamp":1798558704541}');
INSERT INTO public.run_events VALUES (13, 8, 'MESSAGES_SNAPSHOT', '{"type":"MESSAGES_SNAPSHOT","head":2,"extra":[],"timestamp":1798558704541}');
INSERT INTO public.run_events VALUES (13, 9, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"ac58a102-214d-547e-8bd2-8e956b12acad","runId":"2f03c9ee-f743-5f5a-a82b-08de4c681f63","outcome":{"type":"interrupt","interrupts":[{"id":"16a2f92b-c0dc-57a6-8ee0-9aa40d32b349","reason":"tool_call","message":"Allow refund?","toolCallId":"call_11","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:24.541Z","metadata":{"tool":"refund","arguments":{}}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.525Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.525Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558704541}');
INSERT INTO public.run_events VALUES (12, 13, 'SUBAGENT_FINISHED', '{"type":"SUBAGENT_FINISHED","outcome":{"type":"suspended","interruptIds":["31789885-2c26-5ce9-98d2-b1221aebae3c"]},"subagentRunId":"2f03c9ee-f743-5f5a-a82b-08de4c681f63","timestamp":1798558704563}');
INSERT INTO public.run_events VALUES (15, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"ac58a102-214d-547e-8bd2-8e956b12acad","runId":"b456ff43-3fb4-587b-8bc7-100f25824f20","protocolVersion":"1.0","timestamp":1798558704693}');
INSERT INTO public.run_events VALUES (15, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:24.692Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.692Z"},"timestamp":1798558704693}');
INSERT INTO public.run_events VALUES (12, 12, 'STEP_FINISHED', '{"subagentRunId":"2f03c9ee-f743-5f5a-a82b-08de4c681f63","type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":7,"stop":"end"},"timestamp":1798558704558}');
INSERT INTO public.run_events VALUES (12, 14, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":8,"stop":"end"},"timestamp":1798558704570}');
INSERT INTO public.run_events VALUES (12, 15, 'MESSAGES_SNAPSHOT', '{"type":"MESSAGES_SNAPSHOT","head":2,"extra":[{"id":"2bde8fa8-45ed-4cb0-ac82-c8ecd92ed781","role":"assistant","content":"","subagentRunId":"2f03c9ee-f743-5f5a-a82b-08de4c681f63","toolCalls":[{"id":"ac58a102-call_11","type":"function","function":{"name":"refund","arguments":"{}"}}]}],"timestamp":1798558704570}');
INSERT INTO public.run_events VALUES (12, 16, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"delegating","runId":"d7d80727-40df-4bcb-a7ea-d0e05f4e09bc","outcome":{"type":"interrupt","interrupts":[{"subagentRunId":"2f03c9ee-f743-5f5a-a82b-08de4c681f63","id":"31789885-2c26-5ce9-98d2-b1221aebae3c","reason":"tool_call","message":"Allow refund?","toolCallId":"ac58a102-call_11","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:24.541Z","metadata":{"tool":"refund","arguments":{},"delegates":["clerk"]}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.489Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.489Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558704570}');
INSERT INTO public.run_events VALUES (14, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"delegating","runId":"delegating","protocolVersion":"1.0","timestamp":1798558704637}');
INSERT INTO public.run_events VALUES (14, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:24.637Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.637Z"},"timestamp":1798558704637}');
INSERT INTO public.run_events VALUES (14, 3, 'SUBAGENT_STARTED', '{"type":"SUBAGENT_STARTED","subagentRunId":"b456ff43-3fb4-587b-8bc7-100f25824f20","name":"clerk","parentToolCallId":"call_10","timestamp":1798558704700}');
INSERT INTO public.run_events VALUES (15, 3, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"0140a400-5821-48af-aa58-289eaede8464","toolCallId":"call_11","role":"tool","content":"root refunded","metadata":{"failed":false,"durationMs":11},"timestamp":1798558704704}');
INSERT INTO public.run_events VALUES (15, 4, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558704708}');
INSERT INTO public.run_events VALUES (14, 4, 'TOOL_CALL_RESULT', '{"subagentRunId":"b456ff43-3fb4-587b-8bc7-100f25824f20","type":"TOOL_CALL_RESULT","messageId":"0140a400-5821-48af-aa58-289eaede8464","toolCallId":"ac58a102-call_11","role":"tool","content":"root refunded","metadata":{"failed":false,"durationMs":11},"timestamp":1798558704709}');
INSERT INTO public.runs VALUES (1, 'default', 'doubt', 'ann', false, 1, 'assistant', '33f6d35b1ac67ee3', NULL, 'completed', false, false, 'fc54804f-cd47-4393-a844-b53d64d821d1', 0, false, 0, false, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:23.128Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.128Z"},"model":"scripted/test"}}', NULL, 1798558703104, 1798558703522);
INSERT INTO public.runs VALUES (10, 'default', 'cad62efd-a6ff-4383-91fb-1adb645c761c', 'ann', false, 11, 'assistant', '33f6d35b1ac67ee3', NULL, 'interrupted', false, false, 'fc54804f-cd47-4393-a844-b53d64d821d1', 0, false, 0, false, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[{"id":"377611b8-1162-59a7-ab34-7d17e9f42769","reason":"tool_call","message":"Allow refund?","toolCallId":"call_9","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:24.421Z","metadata":{"tool":"refund","arguments":{}}}],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.414Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.414Z"},"model":"scripted/test"}}', NULL, 1798558704412, 1798558704421);
INSERT INTO public.runs VALUES (7, 'default', 'his', 'bob', false, 7, 'assistant', '33f6d35b1ac67ee3', NULL, 'completed', false, false, 'fc54804f-cd47-4393-a844-b53d64d821d1', 0, false, 0, false, false, '{}', NULL, 3, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.195Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.195Z"},"model":"scripted/test"}}', NULL, 1798558704187, 1798558704262);
INSERT INTO public.runs VALUES (3, 'default', 'b1ee98fe-ab10-5359-9d66-053df452dfd3', 'ann', false, 4, 'clerk', '5f8339553f15cef1', 2, 'completed', false, false, 'fc54804f-cd47-4393-a844-b53d64d821d1', 0, false, 0, false, false, '{"workspace":"3-1798558703603","denied":[],"policies":[],"budget":{},"callers":["assistant"],"depth":1,"denied_tools":[],"approved":[],"whole_messages":false}', NULL, 1, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:23.719Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.719Z"},"model":"scripted/test"},"usageByModel":{"scripted/test":{"input_tokens":20,"output_tokens":10,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}}}', NULL, 1798558703709, 1798558703805);
INSERT INTO public.runs VALUES (2, 'default', '92023ba4-4844-480d-8c28-133306eab62c', 'ann', false, 3, 'assistant', '33f6d35b1ac67ee3', NULL, 'completed', false, false, 'fc54804f-cd47-4393-a844-b53d64d821d1', 0, false, 0, false, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":40,"outputTokens":20,"totalTokens":60,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:23.610Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.610Z"},"model":"scripted/test"}}', NULL, 1798558703606, 1798558703871);
INSERT INTO public.runs VALUES (8, 'default', '5607b692-f5d7-4282-b6de-c822ddb9422e', 'ann', false, 9, 'assistant', '33f6d35b1ac67ee3', NULL, 'interrupted', false, false, 'fc54804f-cd47-4393-a844-b53d64d821d1', 0, false, 0, false, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[{"id":"594bc469-b35f-57d2-a866-54a6c08a3393","reason":"tool_call","message":"Allow refund?","toolCallId":"call_7","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:24.293Z","metadata":{"tool":"refund","arguments":{}}}],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.286Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.286Z"},"model":"scripted/test"}}', NULL, 1798558704282, 1798558704293);
INSERT INTO public.runs VALUES (4, 'default', 'd15afc89-d3ed-4685-88b3-30bb3b1d6a37', 'ann', false, 5, 'assistant', '33f6d35b1ac67ee3', NULL, 'completed', false, false, 'fc54804f-cd47-4393-a844-b53d64d821d1', 0, false, 0, false, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:23.905Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.905Z"},"model":"scripted/test"}}', NULL, 1798558703901, 1798558703982);
INSERT INTO public.runs VALUES (5, 'default', 'read', 'ann', false, 6, 'assistant', '33f6d35b1ac67ee3', NULL, 'cancelled', false, false, 'fc54804f-cd47-4393-a844-b53d64d821d1', 0, false, 0, true, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:23.996Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:23.996Z"},"model":"scripted/test"}}', NULL, 1798558703994, 1798558704067);
INSERT INTO public.runs VALUES (6, 'default', 'hers', 'ann', false, 7, 'assistant', '33f6d35b1ac67ee3', NULL, 'completed', false, false, 'fc54804f-cd47-4393-a844-b53d64d821d1', 0, false, 0, false, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.092Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.092Z"},"model":"scripted/test"}}', NULL, 1798558704091, 1798558704098);
INSERT INTO public.runs VALUES (9, 'default', '7993523b-99c0-41f3-983c-9bc124ab317c', 'root', true, 9, 'assistant', '33f6d35b1ac67ee3', NULL, 'interrupted', false, false, 'fc54804f-cd47-4393-a844-b53d64d821d1', 0, false, 0, false, false, '{"begun_by":"ann"}', NULL, 2, '{"result":null,"error":null,"interrupts":[{"id":"c62f54a5-8f2f-5241-bb08-250464110412","reason":"tool_call","message":"Allow refund?","toolCallId":"call_8","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:24.390Z","metadata":{"tool":"refund","arguments":{}}}],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.363Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.363Z"},"model":"scripted/test"}}', NULL, 1798558704350, 1798558704390);
INSERT INTO public.runs VALUES (11, 'default', 'flying', 'root', true, 11, 'assistant', '33f6d35b1ac67ee3', NULL, 'running', false, false, 'fc54804f-cd47-4393-a844-b53d64d821d1', 0, false, 0, false, false, '{"begun_by":"ann"}', NULL, 2, NULL, NULL, 1798558704455, NULL);
INSERT INTO public.runs VALUES (13, 'default', '2f03c9ee-f743-5f5a-a82b-08de4c681f63', 'ann', false, 14, 'clerk', '5f8339553f15cef1', 12, 'interrupted', false, false, 'fc54804f-cd47-4393-a844-b53d64d821d1', 0, false, 0, false, false, '{"workspace":"13-1798558704484","denied":[],"policies":[],"budget":{},"callers":["assistant"],"depth":1,"denied_tools":[],"approved":[],"whole_messages":false}', NULL, 1, '{"result":null,"error":null,"interrupts":[{"id":"16a2f92b-c0dc-57a6-8ee0-9aa40d32b349","reason":"tool_call","message":"Allow refund?","toolCallId":"call_11","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:24.541Z","metadata":{"tool":"refund","arguments":{}}}],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.525Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.525Z"},"model":"scripted/test"},"usageByModel":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}}}', NULL, 1798558704521, 1798558704541);
INSERT INTO public.runs VALUES (12, 'default', 'd7d80727-40df-4bcb-a7ea-d0e05f4e09bc', 'ann', false, 13, 'assistant', '33f6d35b1ac67ee3', NULL, 'interrupted', false, false, 'fc54804f-cd47-4393-a844-b53d64d821d1', 0, false, 0, false, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[{"subagentRunId":"2f03c9ee-f743-5f5a-a82b-08de4c681f63","id":"31789885-2c26-5ce9-98d2-b1221aebae3c","reason":"tool_call","message":"Allow refund?","toolCallId":"ac58a102-call_11","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:24.541Z","metadata":{"tool":"refund","arguments":{},"delegates":["clerk"]}}],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:24.489Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:24.489Z"},"model":"scripted/test"}}', NULL, 1798558704486, 1798558704570);
INSERT INTO public.runs VALUES (14, 'default', 'delegating', 'root', true, 13, 'assistant', '33f6d35b1ac67ee3', NULL, 'running', false, false, 'fc54804f-cd47-4393-a844-b53d64d821d1', 0, false, 0, false, false, '{"begun_by":"ann"}', NULL, 2, NULL, NULL, 1798558704619, NULL);
INSERT INTO public.runs VALUES (15, 'default', 'b456ff43-3fb4-587b-8bc7-100f25824f20', 'root', true, 14, 'clerk', '5f8339553f15cef1', 14, 'running', false, false, 'fc54804f-cd47-4393-a844-b53d64d821d1', 0, false, 0, false, false, '{"begun_by":"ann","workspace":"13-1798558704484","denied":[],"policies":[],"budget":{},"callers":["assistant"],"depth":1,"denied_tools":[],"approved":[],"whole_messages":false}', NULL, 2, NULL, NULL, 1798558704675, NULL);
INSERT INTO public.thread_grants VALUES (7, 'bob', 'contribute');
INSERT INTO public.threads VALUES (1, 'default', 'doubt', 'ann', 'assistant', 'Hello', NULL, NULL, NULL, 4, 4, NULL, '{"prompt":"9362a02b8b802a3e"}', NULL, 1798558703095, 1798558703129);
INSERT INTO public.threads VALUES (2, 'default', 'fork', 'ann', 'assistant', 'Hello', NULL, NULL, NULL, 4, 4, NULL, NULL, NULL, 1798558703589, 1798558703589);
INSERT INTO public.threads VALUES (4, 'default', '6a8a2470-ad65-5cec-bb19-ed12da8b0915', 'ann', 'clerk', 'Wire', NULL, 3, 3, 4, 4, NULL, '{"prompt":"e51dbffa944cf976"}', NULL, 1798558703705, 1798558703719);
INSERT INTO public.threads VALUES (3, 'default', 'delegated', 'ann', 'assistant', 'Hello', NULL, NULL, NULL, 4, 4, NULL, '{"prompt":"9362a02b8b802a3e"}', NULL, 1798558703603, 1798558703610);
INSERT INTO public.threads VALUES (5, 'default', 'idempotent', 'ann', 'assistant', 'Hello', NULL, NULL, NULL, 4, 4, NULL, '{"prompt":"9362a02b8b802a3e"}', NULL, 1798558703899, 1798558703905);
INSERT INTO public.threads VALUES (6, 'default', 'read', 'ann', 'assistant', 'Hello', NULL, NULL, NULL, 3, 3, NULL, '{"prompt":"9362a02b8b802a3e"}', NULL, 1798558703991, 1798558703996);
INSERT INTO public.threads VALUES (7, 'default', 'shared', 'ann', 'assistant', 'Hers', NULL, NULL, NULL, 6, 6, NULL, '{"prompt":"9362a02b8b802a3e"}', NULL, 1798558704088, 1798558704195);
INSERT INTO public.threads VALUES (9, 'default', 'asks-again', 'ann', 'assistant', 'Hello', NULL, NULL, NULL, 4, 4, NULL, '{"prompt":"9362a02b8b802a3e"}', '{"turn":8,"calls":[],"unsure":[],"private":{},"options":{"begun_by":"ann"}}', 1798558704278, 1798558704363);
INSERT INTO public.threads VALUES (11, 'default', 'flying', 'ann', 'assistant', 'Hello', NULL, NULL, NULL, 3, 3, NULL, '{"prompt":"9362a02b8b802a3e"}', NULL, 1798558704406, 1798558704466);
INSERT INTO public.threads VALUES (13, 'default', 'delegating', 'ann', 'assistant', 'Hello', NULL, NULL, NULL, 2, 2, NULL, '{"prompt":"9362a02b8b802a3e"}', NULL, 1798558704484, 1798558704637);
INSERT INTO public.threads VALUES (14, 'default', 'ac58a102-214d-547e-8bd2-8e956b12acad', 'ann', 'clerk', 'Refund', NULL, 13, 13, 3, 3, NULL, '{"prompt":"e51dbffa944cf976"}', NULL, 1798558704516, 1798558704693);
SELECT pg_catalog.setval('public.audit_log_key_seq', 23, true);
SELECT pg_catalog.setval('public.automations_key_seq', 1, false);
SELECT pg_catalog.setval('public.context_files_key_seq', 1, false);
SELECT pg_catalog.setval('public.interrupts_key_seq', 5, true);
SELECT pg_catalog.setval('public.memories_key_seq', 1, false);
SELECT pg_catalog.setval('public.runs_key_seq', 15, true);
SELECT pg_catalog.setval('public.secrets_key_seq', 1, false);
SELECT pg_catalog.setval('public.skill_versions_key_seq', 1, false);
SELECT pg_catalog.setval('public.stored_agents_key_seq', 1, false);
SELECT pg_catalog.setval('public.tasks_key_seq', 1, false);
SELECT pg_catalog.setval('public.threads_key_seq', 16, true);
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
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (run_key);
ALTER TABLE ONLY public.connections
    ADD CONSTRAINT connections_pkey PRIMARY KEY (tenant, owner, agent, name);
ALTER TABLE ONLY public.context_files
    ADD CONSTRAINT context_files_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.firings
    ADD CONSTRAINT firings_pkey PRIMARY KEY (automation_key, number);
ALTER TABLE ONLY public.interrupts
    ADD CONSTRAINT interrupts_id_key UNIQUE (id);
ALTER TABLE ONLY public.interrupts
    ADD CONSTRAINT interrupts_pkey PRIMARY KEY (key);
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
ALTER TABLE ONLY public.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.run_events
    ADD CONSTRAINT run_events_pkey PRIMARY KEY (run_key, seq);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.secret_agents
    ADD CONSTRAINT secret_agents_pkey PRIMARY KEY (secret_key, agent);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.skill_versions
    ADD CONSTRAINT skill_versions_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.stored_agents
    ADD CONSTRAINT stored_agents_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.task_waits
    ADD CONSTRAINT task_waits_pkey PRIMARY KEY (task_key, for_key);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.thread_grants
    ADD CONSTRAINT thread_grants_pkey PRIMARY KEY (thread_key, person);
ALTER TABLE ONLY public.threads
    ADD CONSTRAINT threads_pkey PRIMARY KEY (key);
CREATE INDEX audit_log_by_tenant ON public.audit_log USING btree (tenant, key);
CREATE UNIQUE INDEX automations_by_id ON public.automations USING btree (tenant, id);
CREATE INDEX automations_by_owner ON public.automations USING btree (tenant, owner, key);
CREATE INDEX automations_by_time ON public.automations USING btree (next_at);
CREATE UNIQUE INDEX context_files_by_path ON public.context_files USING btree (tenant, agent, path);
CREATE INDEX interrupts_by_thread ON public.interrupts USING btree (thread_key, turn);
CREATE INDEX interrupts_open ON public.interrupts USING btree (key) WHERE (status = 'open'::text);
CREATE INDEX memories_by_owner ON public.memories USING btree (tenant, agent, owner, digest);
CREATE INDEX memories_by_terms ON public.memories USING gin (to_tsvector('english'::regconfig, terms));
CREATE UNIQUE INDEX messages_by_id ON public.messages USING btree (thread_key, id, digest);
CREATE INDEX runs_active ON public.runs USING btree (thread_key) WHERE (status = ANY (ARRAY['queued'::text, 'running'::text]));
CREATE UNIQUE INDEX runs_by_id ON public.runs USING btree (tenant, id);
CREATE INDEX runs_by_owner ON public.runs USING btree (tenant, owner, key);
CREATE INDEX runs_by_thread ON public.runs USING btree (thread_key, key);
CREATE INDEX runs_failed ON public.runs USING btree (tenant, key) WHERE (status = 'failed'::text);
CREATE UNIQUE INDEX runs_one_per_thread ON public.runs USING btree (thread_key) WHERE (status = 'running'::text);
CREATE INDEX secret_agents_by_agent ON public.secret_agents USING btree (agent);
CREATE UNIQUE INDEX secrets_by_name ON public.secrets USING btree (tenant, owner, name);
CREATE UNIQUE INDEX skill_versions_by_name ON public.skill_versions USING btree (tenant, agent, owner, name, version);
CREATE UNIQUE INDEX stored_agents_by_id ON public.stored_agents USING btree (tenant, id);
CREATE INDEX task_waits_by_target ON public.task_waits USING btree (for_key);
CREATE INDEX tasks_by_checker ON public.tasks USING btree (tenant, checker, key);
CREATE UNIQUE INDEX tasks_by_id ON public.tasks USING btree (tenant, id);
CREATE INDEX tasks_by_owner ON public.tasks USING btree (tenant, owner, key);
CREATE INDEX tasks_watched ON public.tasks USING btree (key) WHERE (status = ANY (ARRAY['waiting'::text, 'ready'::text, 'working'::text]));
CREATE INDEX thread_grants_by_person ON public.thread_grants USING btree (person);
CREATE UNIQUE INDEX threads_by_id ON public.threads USING btree (tenant, id);
CREATE INDEX threads_by_owner ON public.threads USING btree (tenant, owner, updated_at);
CREATE INDEX threads_by_parent ON public.threads USING btree (parent) WHERE (parent IS NOT NULL);
CREATE INDEX threads_by_tenant ON public.threads USING btree (tenant, updated_at);
ALTER TABLE ONLY public.agent_grants
    ADD CONSTRAINT agent_grants_agent_key_fkey FOREIGN KEY (agent_key) REFERENCES public.stored_agents(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.agent_versions
    ADD CONSTRAINT agent_versions_agent_key_fkey FOREIGN KEY (agent_key) REFERENCES public.stored_agents(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_run_key_fkey FOREIGN KEY (run_key) REFERENCES public.runs(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.firings
    ADD CONSTRAINT firings_automation_key_fkey FOREIGN KEY (automation_key) REFERENCES public.automations(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.interrupts
    ADD CONSTRAINT interrupts_thread_key_fkey FOREIGN KEY (thread_key) REFERENCES public.threads(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_thread_key_fkey FOREIGN KEY (thread_key) REFERENCES public.threads(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.prompts
    ADD CONSTRAINT prompts_thread_key_fkey FOREIGN KEY (thread_key) REFERENCES public.threads(key) ON DELETE CASCADE;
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
ALTER TABLE ONLY public.threads
    ADD CONSTRAINT threads_parent_fkey FOREIGN KEY (parent) REFERENCES public.threads(key) ON DELETE CASCADE;
