-- Test key: pdk_be753412_9c4149419e49168408c6bf010f68b2353872a640ba0bac6a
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
INSERT INTO public.agent_versions VALUES (1, 1, 'Answer in verse.', 'ann', 1798275122589);
INSERT INTO public.api_keys VALUES ('pdk_be753412', 'c2e67b3d24538a3ac5011e1339c78805fae1ffc7a4d06a5e00f8d7ab5c8aeeed', 'default', 'ann', true, 1798275122101);
INSERT INTO public.audit_log VALUES (1, 'default', '(operator)', 'key.create', 'pdk_be753412', '{"user":"ann","admin":true}', 1798275122103);
INSERT INTO public.audit_log VALUES (2, 'default', 'ann', 'secret.put', 'BANK', '{"agents":["assistant"],"lend":[]}', 1798275122563);
INSERT INTO public.audit_log VALUES (3, 'default', 'ann', 'agent.create', 'poet', '{"version":"1"}', 1798275122593);
INSERT INTO public.audit_log VALUES (4, 'default', 'ann', 'task.create', 'e00907da-8bef-47ad-ab17-09d689faab28', '{"agent":"assistant"}', 1798275122702);
INSERT INTO public.audit_log VALUES (5, 'default', 'ann', 'automation.create', 'c89e9f4e-f16f-4434-9fe0-1d495ab8d19b', '{"agent":"poet"}', 1798275122748);
INSERT INTO public.audit_log VALUES (6, 'default', 'ann', 'run.start', 'finished', '{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"finished"}', 1798275122776);
INSERT INTO public.audit_log VALUES (7, 'default', 'ann', 'run.start', 'waiting', '{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"waiting"}', 1798275122940);
INSERT INTO public.audit_log VALUES (8, 'default', 'ann', 'run.start', 'flying', '{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"flying"}', 1798275122994);
INSERT INTO public.automations VALUES (1, 'default', 'c89e9f4e-f16f-4434-9fe0-1d495ab8d19b', 'ann', 'poet', 'Rhyme', '{}', NULL, 4922899200000, 'UTC', 'active', 4922899200000, 0, NULL, NULL, 1798275122745);
INSERT INTO public.checkpoints VALUES (1, '{"clock":1798275122779,"turn":1,"step":1,"calls":1,"started":[],"unsure":[],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T08:52:02.779Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:52:02.779Z"},"model":"scripted/test"},"private":{},"version":1}');
INSERT INTO public.checkpoints VALUES (3, '{"clock":1798275122996,"turn":3,"step":1,"calls":1,"started":[],"unsure":[],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T08:52:02.996Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:52:02.996Z"},"model":"scripted/test"},"private":{},"version":1}');
INSERT INTO public.interrupts VALUES (1, 'ef308c36-a1d2-5d7b-9cbf-35650f640eda', 2, 2, 2, '3d7c938d0c7b96c3', '{"id":"ef308c36-a1d2-5d7b-9cbf-35650f640eda","reason":"tool_call","message":"Allow refund?","toolCallId":"call_2","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-02T08:52:02.959Z","metadata":{"tool":"refund","arguments":{"to":"Cy"}}}', 'open', NULL, NULL, NULL, 1798275122959, 4951875122959);
INSERT INTO public.memories VALUES (1, 'fb6be04e-6f5b-4813-a53b-2f81bcda2589', 'default', 'assistant', 'ann', false, 'fact', 'Ann likes tea.', 'bd56e5c01309baec', 'ann likes tea', 'api', NULL, 1798275122636, 1798275122649);
INSERT INTO public.messages VALUES (1, 1, 0, '9ac7d62b-b30d-46cf-9872-b90ef1ccfb97', '9ef5f7dc362a0e2c', '52728d7e0c52dd25', 1, 1, '{"id":"9ac7d62b-b30d-46cf-9872-b90ef1ccfb97","role":"user","content":"Pay Bob"}', NULL);
INSERT INTO public.messages VALUES (1, 2, 1, '9a1db784-3025-4978-88a2-332f319a06a5', '', '52728d7e0c52dd25', 1, 1, '{"id":"9a1db784-3025-4978-88a2-332f319a06a5","role":"assistant","content":"","tool_calls":[["call_1","pay","{\"to\": \"Bob\"}"]]}', '{"prompt":"c612beb945f3bf66"}');
INSERT INTO public.messages VALUES (1, 3, 2, '7986541b-1d9f-4f63-a42d-6fc5e7ec21ec', '', '52728d7e0c52dd25', 1, 1, '{"id":"7986541b-1d9f-4f63-a42d-6fc5e7ec21ec","role":"tool","content":"Paid Bob.","tool_call_id":"call_1"}', NULL);
INSERT INTO public.messages VALUES (1, 4, 3, '9f86ef63-7c6a-4ad3-bb3f-f360668b9a14', '', '52728d7e0c52dd25', 1, 1, '{"id":"9f86ef63-7c6a-4ad3-bb3f-f360668b9a14","role":"assistant","content":"Bob is paid."}', '{"prompt":"c612beb945f3bf66"}');
INSERT INTO public.messages VALUES (2, 1, 0, 'bb20c71f-e18d-47c1-acd1-4c9ea46b5671', '20ebf3633b50b3dc', 'ef9b3452e9d80a41', 2, 2, '{"id":"bb20c71f-e18d-47c1-acd1-4c9ea46b5671","role":"user","content":"Refund Cy"}', NULL);
INSERT INTO public.messages VALUES (2, 2, 1, 'eab611fa-3f37-4211-b183-7bcbafc7de45', '', 'ef9b3452e9d80a41', 2, 2, '{"id":"eab611fa-3f37-4211-b183-7bcbafc7de45","role":"assistant","content":"","tool_calls":[["call_2","refund","{\"to\": \"Cy\"}"]]}', '{"prompt":"c612beb945f3bf66"}');
INSERT INTO public.messages VALUES (3, 1, 0, '15c69e61-5723-47cf-8416-39452090aa1d', 'c89560c1d4e1fba8', '7b1bea644f31e474', 3, 3, '{"id":"15c69e61-5723-47cf-8416-39452090aa1d","role":"user","content":"Pay Di"}', NULL);
INSERT INTO public.messages VALUES (3, 2, 1, 'dda4cdf8-e6b5-4272-b145-56371ff58497', '', '7b1bea644f31e474', 3, 3, '{"id":"dda4cdf8-e6b5-4272-b145-56371ff58497","role":"assistant","content":"","tool_calls":[["call_3","pay","{\"to\": \"Di\"}"]]}', '{"prompt":"c612beb945f3bf66"}');
INSERT INTO public.messages VALUES (3, 3, 2, 'cb22a6c6-f5c4-435c-9f12-723460a2ce82', '', '7b1bea644f31e474', 3, 3, '{"id":"cb22a6c6-f5c4-435c-9f12-723460a2ce82","role":"tool","content":"Paid Di.","tool_call_id":"call_3"}', NULL);
INSERT INTO public.perdure_version VALUES ('0002');
INSERT INTO public.prompts VALUES (1, 'c612beb945f3bf66', '{"system":["Be brief."],"quoted":[],"tools":["pay","refund","remember","recall","forget"]}');
INSERT INTO public.prompts VALUES (2, 'c612beb945f3bf66', '{"system":["Be brief."],"quoted":[],"tools":["pay","refund","remember","recall","forget"]}');
INSERT INTO public.prompts VALUES (3, 'c612beb945f3bf66', '{"system":["Be brief."],"quoted":[],"tools":["pay","refund","remember","recall","forget"]}');
INSERT INTO public.replicas VALUES ('ba7bef75-c7e0-4c3d-85f7-ff6fb8f17e58', 1798275122375);
INSERT INTO public.run_events VALUES (1, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"finished","runId":"finished","protocolVersion":"1.0","timestamp":1798275122779}');
INSERT INTO public.run_events VALUES (1, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-26T08:52:02.779Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:52:02.779Z"},"timestamp":1798275122779}');
INSERT INTO public.run_events VALUES (1, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798275122887}');
INSERT INTO public.run_events VALUES (1, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_1","toolCallName":"pay","parentMessageId":"9a1db784-3025-4978-88a2-332f319a06a5","timestamp":1798275122895}');
INSERT INTO public.run_events VALUES (1, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_1","delta":"{\"to\": \"Bob\"}"}');
INSERT INTO public.run_events VALUES (1, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_1","timestamp":1798275122896}');
INSERT INTO public.run_events VALUES (1, 7, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"7986541b-1d9f-4f63-a42d-6fc5e7ec21ec","toolCallId":"call_1","role":"tool","content":"Paid Bob.","metadata":{"failed":false,"durationMs":15},"timestamp":1798275122912}');
INSERT INTO public.run_events VALUES (1, 8, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":8,"stop":"end"},"timestamp":1798275122912}');
INSERT INTO public.run_events VALUES (1, 9, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798275122916}');
INSERT INTO public.run_events VALUES (1, 10, 'TEXT_MESSAGE_START', '{"type":"TEXT_MESSAGE_START","messageId":"9f86ef63-7c6a-4ad3-bb3f-f360668b9a14","role":"assistant","timestamp":1798275122919}');
INSERT INTO public.run_events VALUES (1, 11, 'TEXT_MESSAGE_CONTENT', '{"type":"TEXT_MESSAGE_CONTENT","messageId":"9f86ef63-7c6a-4ad3-bb3f-f360668b9a14","delta":"Bob is paid."}');
INSERT INTO public.run_events VALUES (1, 12, 'TEXT_MESSAGE_END', '{"type":"TEXT_MESSAGE_END","messageId":"9f86ef63-7c6a-4ad3-bb3f-f360668b9a14","timestamp":1798275122919}');
INSERT INTO public.run_events VALUES (1, 13, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":3,"stop":"end"},"timestamp":1798275122920}');
INSERT INTO public.run_events VALUES (1, 14, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"finished","runId":"finished","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T08:52:02.779Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:52:02.779Z"},"model":"scripted/test","costUsd":null},"timestamp":1798275122920}');
INSERT INTO public.run_events VALUES (2, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"waiting","runId":"waiting","protocolVersion":"1.0","timestamp":1798275122943}');
INSERT INTO public.run_events VALUES (2, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-26T08:52:02.943Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:52:02.943Z"},"timestamp":1798275122943}');
INSERT INTO public.run_events VALUES (2, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798275122954}');
INSERT INTO public.run_events VALUES (2, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_2","toolCallName":"refund","parentMessageId":"eab611fa-3f37-4211-b183-7bcbafc7de45","timestamp":1798275122957}');
INSERT INTO public.run_events VALUES (2, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_2","delta":"{\"to\": \"Cy\"}"}');
INSERT INTO public.run_events VALUES (2, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_2","timestamp":1798275122958}');
INSERT INTO public.run_events VALUES (2, 7, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":3,"stop":"end"},"timestamp":1798275122959}');
INSERT INTO public.run_events VALUES (2, 8, 'MESSAGES_SNAPSHOT', '{"type":"MESSAGES_SNAPSHOT","head":2,"extra":[],"timestamp":1798275122959}');
INSERT INTO public.run_events VALUES (2, 9, 'RUN_FINISHED', '{"type":"RUN_FINISHED","threadId":"waiting","runId":"waiting","outcome":{"type":"interrupt","interrupts":[{"id":"ef308c36-a1d2-5d7b-9cbf-35650f640eda","reason":"tool_call","message":"Allow refund?","toolCallId":"call_2","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-02T08:52:02.959Z","metadata":{"tool":"refund","arguments":{"to":"Cy"}}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T08:52:02.943Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:52:02.943Z"},"model":"scripted/test","costUsd":null},"timestamp":1798275122959}');
INSERT INTO public.run_events VALUES (3, 1, 'RUN_STARTED', '{"type":"RUN_STARTED","threadId":"flying","runId":"flying","protocolVersion":"1.0","timestamp":1798275122997}');
INSERT INTO public.run_events VALUES (3, 2, 'CUSTOM', '{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-26T08:52:02.996Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:52:02.996Z"},"timestamp":1798275122997}');
INSERT INTO public.run_events VALUES (3, 3, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798275123006}');
INSERT INTO public.run_events VALUES (3, 4, 'TOOL_CALL_START', '{"type":"TOOL_CALL_START","toolCallId":"call_3","toolCallName":"pay","parentMessageId":"dda4cdf8-e6b5-4272-b145-56371ff58497","timestamp":1798275123008}');
INSERT INTO public.run_events VALUES (3, 5, 'TOOL_CALL_ARGS', '{"type":"TOOL_CALL_ARGS","toolCallId":"call_3","delta":"{\"to\": \"Di\"}"}');
INSERT INTO public.run_events VALUES (3, 6, 'TOOL_CALL_END', '{"type":"TOOL_CALL_END","toolCallId":"call_3","timestamp":1798275123009}');
INSERT INTO public.run_events VALUES (3, 7, 'TOOL_CALL_RESULT', '{"type":"TOOL_CALL_RESULT","messageId":"cb22a6c6-f5c4-435c-9f12-723460a2ce82","toolCallId":"call_3","role":"tool","content":"Paid Di.","metadata":{"failed":false,"durationMs":10},"timestamp":1798275123020}');
INSERT INTO public.run_events VALUES (3, 8, 'STEP_FINISHED', '{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":3,"stop":"end"},"timestamp":1798275123020}');
INSERT INTO public.run_events VALUES (3, 9, 'STEP_STARTED', '{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798275123024}');
INSERT INTO public.run_events VALUES (3, 10, 'TEXT_MESSAGE_START', '{"type":"TEXT_MESSAGE_START","messageId":"8f20fbff-b158-4744-98da-bbe0abf8f382","role":"assistant","timestamp":1798275123027}');
INSERT INTO public.run_events VALUES (3, 11, 'TEXT_MESSAGE_CONTENT', '{"type":"TEXT_MESSAGE_CONTENT","messageId":"8f20fbff-b158-4744-98da-bbe0abf8f382","delta":"Di is"}');
INSERT INTO public.runs VALUES (1, 'default', 'finished', 'ann', true, 1, 'assistant', '3d7c938d0c7b96c3', NULL, 'completed', false, false, 'ba7bef75-c7e0-4c3d-85f7-ff6fb8f17e58', 0, false, 0, false, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T08:52:02.779Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:52:02.779Z"},"model":"scripted/test"}}', NULL, 1798275122768, 1798275122920);
INSERT INTO public.runs VALUES (2, 'default', 'waiting', 'ann', true, 2, 'assistant', '3d7c938d0c7b96c3', NULL, 'interrupted', false, false, 'ba7bef75-c7e0-4c3d-85f7-ff6fb8f17e58', 0, false, 0, false, false, '{}', NULL, 1, '{"result":null,"error":null,"interrupts":[{"id":"ef308c36-a1d2-5d7b-9cbf-35650f640eda","reason":"tool_call","message":"Allow refund?","toolCallId":"call_2","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-02T08:52:02.959Z","metadata":{"tool":"refund","arguments":{"to":"Cy"}}}],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T08:52:02.943Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:52:02.943Z"},"model":"scripted/test"}}', NULL, 1798275122937, 1798275122959);
INSERT INTO public.runs VALUES (3, 'default', 'flying', 'ann', true, 3, 'assistant', '3d7c938d0c7b96c3', NULL, 'running', false, false, 'ba7bef75-c7e0-4c3d-85f7-ff6fb8f17e58', 0, false, 0, false, false, '{}', NULL, 1, NULL, NULL, 1798275122993, NULL);
INSERT INTO public.secret_agents VALUES (1, 'assistant', false, '[]');
INSERT INTO public.secrets VALUES (1, 'default', 'ann', 'BANK', true, '286dafcc9ad3556f', 'uMJM6jds7u7wfe7n1yjQ5iKIIIUhjYam1J8evhf7qsSCmCcdkR0=', 1798275122543);
INSERT INTO public.stored_agents VALUES (1, 'default', 'poet', 'ann', 1, false, '{"name":null,"description":"","metadata":{},"model":null,"allowed_models":[]}');
INSERT INTO public.tasks VALUES (1, 'default', 'e00907da-8bef-47ad-ab17-09d689faab28', 'ann', 'assistant', 'File it', '', '[]', NULL, false, NULL, 'ready', 0, false, 1798275122696, NULL, NULL, NULL, NULL, NULL, 1798275122696, 1798275122696);
INSERT INTO public.threads VALUES (1, 'default', 'finished', 'ann', 'assistant', 'Pay Bob', NULL, NULL, NULL, 4, 4, NULL, '{"prompt":"c612beb945f3bf66"}', NULL, 1798275122759, 1798275122779);
INSERT INTO public.threads VALUES (2, 'default', 'waiting', 'ann', 'assistant', 'Refund Cy', NULL, NULL, NULL, 2, 2, NULL, '{"prompt":"c612beb945f3bf66"}', '{"turn":2,"calls":[],"unsure":[],"private":{},"options":{"begun_by":"ann"}}', 1798275122936, 1798275122943);
INSERT INTO public.threads VALUES (3, 'default', 'flying', 'ann', 'assistant', 'Pay Di', NULL, NULL, NULL, 3, 3, NULL, '{"prompt":"c612beb945f3bf66"}', NULL, 1798275122991, 1798275122997);
SELECT pg_catalog.setval('public.audit_log_key_seq', 8, true);
SELECT pg_catalog.setval('public.automations_key_seq', 1, true);
SELECT pg_catalog.setval('public.context_files_key_seq', 1, false);
SELECT pg_catalog.setval('public.interrupts_key_seq', 1, true);
SELECT pg_catalog.setval('public.memories_key_seq', 1, true);
SELECT pg_catalog.setval('public.runs_key_seq', 3, true);
SELECT pg_catalog.setval('public.secrets_key_seq', 1, true);
SELECT pg_catalog.setval('public.skill_versions_key_seq', 1, false);
SELECT pg_catalog.setval('public.stored_agents_key_seq', 1, true);
SELECT pg_catalog.setval('public.tasks_key_seq', 1, true);
SELECT pg_catalog.setval('public.threads_key_seq', 3, true);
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
