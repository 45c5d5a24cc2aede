-- Test key: pdk_d539a460_c163ac9ffe67d69125fe9ef5d48b57ac36c47797a7839409
BEGIN TRANSACTION;
CREATE TABLE agent_grants (
	agent_key INTEGER NOT NULL, 
	person TEXT NOT NULL, 
	level TEXT NOT NULL, 
	PRIMARY KEY (agent_key, person), 
	FOREIGN KEY(agent_key) REFERENCES stored_agents ("key") ON DELETE CASCADE
);
CREATE TABLE agent_versions (
	agent_key INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	definition TEXT NOT NULL, 
	author TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (agent_key, number), 
	FOREIGN KEY(agent_key) REFERENCES stored_agents ("key") ON DELETE CASCADE
);
INSERT INTO "agent_versions" VALUES(1,1,'Answer in verse.','ann',1798271642749);
CREATE TABLE api_keys (
	id TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	admin BOOLEAN NOT NULL, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (hash)
);
INSERT INTO "api_keys" VALUES('pdk_d539a460','3f53489f68769ac13ac928ed60c2bcffc0b7bb76a467c3d448cb5a3ca00dab30','default','ann',1,1798271642295);
CREATE TABLE audit_log (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	action TEXT NOT NULL, 
	target TEXT NOT NULL, 
	details TEXT NOT NULL, 
	created_at BIGINT NOT NULL
);
INSERT INTO "audit_log" VALUES(1,'default','ann','secret.put','BANK','{"agents":["assistant"],"lend":[]}',1798271642723);
INSERT INTO "audit_log" VALUES(2,'default','ann','agent.create','poet','{"version":"1"}',1798271642751);
INSERT INTO "audit_log" VALUES(3,'default','ann','task.create','a6804638-41a8-4ce5-8406-ce2b5a3af78b','{"agent":"assistant"}',1798271642834);
INSERT INTO "audit_log" VALUES(4,'default','ann','automation.create','3605899b-21d6-4129-afae-ddf19b77a212','{"agent":"poet"}',1798271642863);
INSERT INTO "audit_log" VALUES(5,'default','ann','run.start','finished','{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"finished"}',1798271642875);
INSERT INTO "audit_log" VALUES(6,'default','ann','run.start','waiting','{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"waiting"}',1798271643009);
INSERT INTO "audit_log" VALUES(7,'default','ann','run.start','flying','{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"flying"}',1798271643033);
CREATE TABLE automations (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	input TEXT NOT NULL, 
	options TEXT NOT NULL, 
	cron TEXT, 
	at BIGINT, 
	timezone TEXT NOT NULL, 
	status TEXT NOT NULL, 
	next_at BIGINT, 
	fired INTEGER NOT NULL, 
	thread_id TEXT, 
	made_in TEXT, 
	created_at BIGINT NOT NULL
);
INSERT INTO "automations" VALUES(1,'default','3605899b-21d6-4129-afae-ddf19b77a212','ann','poet','Rhyme','{}',NULL,4922899200000,'UTC','active',4922899200000,0,NULL,NULL,1798271642862);
CREATE TABLE checkpoints (
	run_key INTEGER NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (run_key), 
	FOREIGN KEY(run_key) REFERENCES runs ("key") ON DELETE CASCADE
);
INSERT INTO "checkpoints" VALUES(1,'{"clock":1798271642876,"turn":1,"step":1,"calls":1,"started":[],"unsure":[],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T07:54:02.876Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T07:54:02.876Z"},"model":"scripted/test"},"private":{},"version":1}');
INSERT INTO "checkpoints" VALUES(3,'{"clock":1798271643035,"turn":3,"step":1,"calls":1,"started":[],"unsure":[],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T07:54:03.035Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T07:54:03.035Z"},"model":"scripted/test"},"private":{},"version":1}');
CREATE TABLE connections (
	tenant TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	name TEXT NOT NULL, 
	url TEXT NOT NULL, 
	PRIMARY KEY (tenant, owner, agent, name)
);
CREATE TABLE context_files (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	path TEXT NOT NULL, 
	folder TEXT, 
	size INTEGER NOT NULL, 
	author TEXT NOT NULL, 
	updated_at BIGINT NOT NULL, 
	content TEXT
);
CREATE TABLE firings (
	automation_key INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	due_at BIGINT NOT NULL, 
	created_at BIGINT NOT NULL, 
	outcome TEXT NOT NULL, 
	reason TEXT, 
	run_id TEXT, 
	thread_id TEXT, 
	PRIMARY KEY (automation_key, number), 
	FOREIGN KEY(automation_key) REFERENCES automations ("key") ON DELETE CASCADE
);
CREATE TABLE interrupts (
	"key" INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	thread_key INTEGER NOT NULL, 
	run_key INTEGER NOT NULL, 
	turn INTEGER NOT NULL, 
	version TEXT NOT NULL, 
	body TEXT NOT NULL, 
	status TEXT NOT NULL, 
	payload TEXT, 
	answered_by TEXT, 
	resumed_by INTEGER, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	PRIMARY KEY ("key"), 
	FOREIGN KEY(thread_key) REFERENCES threads ("key") ON DELETE CASCADE, 
	UNIQUE (id)
);
INSERT INTO "interrupts" VALUES(1,'cad30aa2-71f6-5178-ae91-18132ba4f2df',2,2,2,'3d7c938d0c7b96c3','{"id":"cad30aa2-71f6-5178-ae91-18132ba4f2df","reason":"tool_call","message":"Allow refund?","toolCallId":"call_2","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-02T07:54:03.018Z","metadata":{"tool":"refund","arguments":{"to":"Cy"}}}','open',NULL,NULL,NULL,1798271643018,4951871643018);
CREATE TABLE memories (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	shared BOOLEAN NOT NULL, 
	kind TEXT NOT NULL, 
	text TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	terms TEXT NOT NULL, 
	source TEXT NOT NULL, 
	source_id TEXT, 
	created_at BIGINT NOT NULL, 
	updated_at BIGINT NOT NULL, 
	UNIQUE (id)
);
INSERT INTO "memories" VALUES(1,'a7a905c4-464e-4248-8361-f7287a0778db','default','assistant','ann',0,'fact','Ann likes tea.','bd56e5c01309baec','ann likes tea','api',NULL,1798271642796,1798271642811);
PRAGMA writable_schema=ON;
INSERT INTO sqlite_master(type,name,tbl_name,rootpage,sql)VALUES('table','memory_terms','memory_terms',0,'CREATE VIRTUAL TABLE memory_terms USING fts5(terms, tokenize = porter)');
CREATE TABLE 'memory_terms_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO "memory_terms_config" VALUES('version',4);
CREATE TABLE 'memory_terms_content'(id INTEGER PRIMARY KEY, c0);
INSERT INTO "memory_terms_content" VALUES(1,'ann likes tea');
CREATE TABLE 'memory_terms_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO "memory_terms_data" VALUES(1,X'0103');
INSERT INTO "memory_terms_data" VALUES(10,X'000000000101010001010101');
INSERT INTO "memory_terms_data" VALUES(137438953473,X'0000001D0430616E6E01020201046C696B650102030103746561010204040809');
CREATE TABLE 'memory_terms_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
INSERT INTO "memory_terms_docsize" VALUES(1,X'03');
CREATE TABLE 'memory_terms_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO "memory_terms_idx" VALUES(1,X'',2);
CREATE TABLE messages (
	thread_key INTEGER NOT NULL, 
	seq INTEGER NOT NULL, 
	parent INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	lineage TEXT NOT NULL, 
	run_key INTEGER, 
	turn INTEGER, 
	body TEXT NOT NULL, 
	private TEXT, 
	PRIMARY KEY (thread_key, seq), 
	FOREIGN KEY(thread_key) REFERENCES threads ("key") ON DELETE CASCADE
);
INSERT INTO "messages" VALUES(1,1,0,'de1e8526-f0a0-49c6-8010-fe55f2cb6480','9ef5f7dc362a0e2c','5fdd54a039043bc8',1,1,'{"id":"de1e8526-f0a0-49c6-8010-fe55f2cb6480","role":"user","content":"Pay Bob"}',NULL);
INSERT INTO "messages" VALUES(1,2,1,'8f1e8078-736c-45e8-bee0-73bf49dd25c9','','5fdd54a039043bc8',1,1,'{"id":"8f1e8078-736c-45e8-bee0-73bf49dd25c9","role":"assistant","content":"","tool_calls":[["call_1","pay","{\"to\": \"Bob\"}"]]}','{"prompt":"c612beb945f3bf66"}');
INSERT INTO "messages" VALUES(1,3,2,'00f1f3de-b65f-4103-92c1-7dd7030c38a6','','5fdd54a039043bc8',1,1,'{"id":"00f1f3de-b65f-4103-92c1-7dd7030c38a6","role":"tool","content":"Paid Bob.","tool_call_id":"call_1"}',NULL);
INSERT INTO "messages" VALUES(1,4,3,'4de30bf3-5135-4ff5-9d0e-1c919e2dfcec','','5fdd54a039043bc8',1,1,'{"id":"4de30bf3-5135-4ff5-9d0e-1c919e2dfcec","role":"assistant","content":"Bob is paid."}','{"prompt":"c612beb945f3bf66"}');
INSERT INTO "messages" VALUES(2,1,0,'01dddfd8-e0af-4030-976f-bd71cc11a17f','20ebf3633b50b3dc','fc5bc73325cf87bf',2,2,'{"id":"01dddfd8-e0af-4030-976f-bd71cc11a17f","role":"user","content":"Refund Cy"}',NULL);
INSERT INTO "messages" VALUES(2,2,1,'6065b789-f9e5-4e81-9663-0e35289cb694','','fc5bc73325cf87bf',2,2,'{"id":"6065b789-f9e5-4e81-9663-0e35289cb694","role":"assistant","content":"","tool_calls":[["call_2","refund","{\"to\": \"Cy\"}"]]}','{"prompt":"c612beb945f3bf66"}');
INSERT INTO "messages" VALUES(3,1,0,'262d85ba-e928-4954-bcca-e16f53c0b2cb','c89560c1d4e1fba8','26f7c70195dca4df',3,3,'{"id":"262d85ba-e928-4954-bcca-e16f53c0b2cb","role":"user","content":"Pay Di"}',NULL);
INSERT INTO "messages" VALUES(3,2,1,'77a40a2b-468c-4cfd-80d6-e44eb9ac8774','','26f7c70195dca4df',3,3,'{"id":"77a40a2b-468c-4cfd-80d6-e44eb9ac8774","role":"assistant","content":"","tool_calls":[["call_3","pay","{\"to\": \"Di\"}"]]}','{"prompt":"c612beb945f3bf66"}');
INSERT INTO "messages" VALUES(3,3,2,'d4786056-c18e-43c6-89af-a6b2f6323a5a','','26f7c70195dca4df',3,3,'{"id":"d4786056-c18e-43c6-89af-a6b2f6323a5a","role":"tool","content":"Paid Di.","tool_call_id":"call_3"}',NULL);
CREATE TABLE perdure_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT perdure_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "perdure_version" VALUES('0002');
CREATE TABLE preferences (
	tenant TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (tenant, owner, agent)
);
CREATE TABLE prompts (
	thread_key INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (thread_key, digest), 
	FOREIGN KEY(thread_key) REFERENCES threads ("key") ON DELETE CASCADE
);
INSERT INTO "prompts" VALUES(1,'c612beb945f3bf66','{"system":["Be brief."],"quoted":[],"tools":["pay","refund","remember","recall","forget"]}');
INSERT INTO "prompts" VALUES(2,'c612beb945f3bf66','{"system":["Be brief."],"quoted":[],"tools":["pay","refund","remember","recall","forget"]}');
INSERT INTO "prompts" VALUES(3,'c612beb945f3bf66','{"system":["Be brief."],"quoted":[],"tools":["pay","refund","remember","recall","forget"]}');
CREATE TABLE replicas (
	id TEXT NOT NULL, 
	seen_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "replicas" VALUES('6bf2fb8e-55a1-4bac-83c0-be4d832dd74b',1798271641000);
CREATE TABLE run_events (
	run_key INTEGER NOT NULL, 
	seq INTEGER NOT NULL, 
	type TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (run_key, seq)
);
INSERT INTO "run_events" VALUES(1,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"finished","runId":"finished","protocolVersion":"1.0","timestamp":1798271642877}');
INSERT INTO "run_events" VALUES(1,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-26T07:54:02.876Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T07:54:02.876Z"},"timestamp":1798271642877}');
INSERT INTO "run_events" VALUES(1,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798271642977}');
INSERT INTO "run_events" VALUES(1,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_1","toolCallName":"pay","parentMessageId":"8f1e8078-736c-45e8-bee0-73bf49dd25c9","timestamp":1798271642984}');
INSERT INTO "run_events" VALUES(1,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_1","delta":"{\"to\": \"Bob\"}"}');
INSERT INTO "run_events" VALUES(1,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_1","timestamp":1798271642984}');
INSERT INTO "run_events" VALUES(1,7,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"00f1f3de-b65f-4103-92c1-7dd7030c38a6","toolCallId":"call_1","role":"tool","content":"Paid Bob.","metadata":{"failed":false,"durationMs":10},"timestamp":1798271642995}');
INSERT INTO "run_events" VALUES(1,8,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":7,"stop":"end"},"timestamp":1798271642995}');
INSERT INTO "run_events" VALUES(1,9,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798271642997}');
INSERT INTO "run_events" VALUES(1,10,'TEXT_MESSAGE_START','{"type":"TEXT_MESSAGE_START","messageId":"4de30bf3-5135-4ff5-9d0e-1c919e2dfcec","role":"assistant","timestamp":1798271642999}');
INSERT INTO "run_events" VALUES(1,11,'TEXT_MESSAGE_CONTENT','{"type":"TEXT_MESSAGE_CONTENT","messageId":"4de30bf3-5135-4ff5-9d0e-1c919e2dfcec","delta":"Bob is paid."}');
INSERT INTO "run_events" VALUES(1,12,'TEXT_MESSAGE_END','{"type":"TEXT_MESSAGE_END","messageId":"4de30bf3-5135-4ff5-9d0e-1c919e2dfcec","timestamp":1798271643000}');
INSERT INTO "run_events" VALUES(1,13,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":3,"stop":"end"},"timestamp":1798271643000}');
INSERT INTO "run_events" VALUES(1,14,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"finished","runId":"finished","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T07:54:02.876Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T07:54:02.876Z"},"model":"scripted/test","costUsd":null},"timestamp":1798271643000}');
INSERT INTO "run_events" VALUES(2,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"waiting","runId":"waiting","protocolVersion":"1.0","timestamp":1798271643011}');
INSERT INTO "run_events" VALUES(2,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-26T07:54:03.011Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T07:54:03.011Z"},"timestamp":1798271643011}');
INSERT INTO "run_events" VALUES(2,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798271643015}');
INSERT INTO "run_events" VALUES(2,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_2","toolCallName":"refund","parentMessageId":"6065b789-f9e5-4e81-9663-0e35289cb694","timestamp":1798271643017}');
INSERT INTO "run_events" VALUES(2,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_2","delta":"{\"to\": \"Cy\"}"}');
INSERT INTO "run_events" VALUES(2,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_2","timestamp":1798271643018}');
INSERT INTO "run_events" VALUES(2,7,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":2,"stop":"end"},"timestamp":1798271643018}');
INSERT INTO "run_events" VALUES(2,8,'MESSAGES_SNAPSHOT','{"type":"MESSAGES_SNAPSHOT","head":2,"extra":[],"timestamp":1798271643018}');
INSERT INTO "run_events" VALUES(2,9,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"waiting","runId":"waiting","outcome":{"type":"interrupt","interrupts":[{"id":"cad30aa2-71f6-5178-ae91-18132ba4f2df","reason":"tool_call","message":"Allow refund?","toolCallId":"call_2","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-02T07:54:03.018Z","metadata":{"tool":"refund","arguments":{"to":"Cy"}}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T07:54:03.011Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T07:54:03.011Z"},"model":"scripted/test","costUsd":null},"timestamp":1798271643019}');
INSERT INTO "run_events" VALUES(3,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"flying","runId":"flying","protocolVersion":"1.0","timestamp":1798271643035}');
INSERT INTO "run_events" VALUES(3,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-26T07:54:03.035Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T07:54:03.035Z"},"timestamp":1798271643035}');
INSERT INTO "run_events" VALUES(3,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798271643039}');
INSERT INTO "run_events" VALUES(3,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_3","toolCallName":"pay","parentMessageId":"77a40a2b-468c-4cfd-80d6-e44eb9ac8774","timestamp":1798271643041}');
INSERT INTO "run_events" VALUES(3,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_3","delta":"{\"to\": \"Di\"}"}');
INSERT INTO "run_events" VALUES(3,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_3","timestamp":1798271643041}');
INSERT INTO "run_events" VALUES(3,7,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"d4786056-c18e-43c6-89af-a6b2f6323a5a","toolCallId":"call_3","role":"tool","content":"Paid Di.","metadata":{"failed":false,"durationMs":6},"timestamp":1798271643047}');
INSERT INTO "run_events" VALUES(3,8,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":2,"stop":"end"},"timestamp":1798271643047}');
INSERT INTO "run_events" VALUES(3,9,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798271643049}');
INSERT INTO "run_events" VALUES(3,10,'TEXT_MESSAGE_START','{"type":"TEXT_MESSAGE_START","messageId":"c0dc61fa-1e8f-473c-8474-7388c12d4284","role":"assistant","timestamp":1798271643051}');
INSERT INTO "run_events" VALUES(3,11,'TEXT_MESSAGE_CONTENT','{"type":"TEXT_MESSAGE_CONTENT","messageId":"c0dc61fa-1e8f-473c-8474-7388c12d4284","delta":"Di is"}');
CREATE TABLE runs (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	admin BOOLEAN NOT NULL, 
	thread_key INTEGER NOT NULL, 
	agent TEXT NOT NULL, 
	version TEXT NOT NULL, 
	parent INTEGER, 
	status TEXT NOT NULL, 
	background BOOLEAN NOT NULL, 
	inbox BOOLEAN NOT NULL, 
	executor TEXT, 
	epoch INTEGER NOT NULL, 
	enqueued BOOLEAN NOT NULL, 
	crashes INTEGER NOT NULL, 
	cancelling BOOLEAN NOT NULL, 
	tailored BOOLEAN NOT NULL, 
	options TEXT NOT NULL, 
	input TEXT, 
	start_head INTEGER, 
	outcome TEXT, 
	cost_usd DOUBLE, 
	created_at BIGINT NOT NULL, 
	ended_at BIGINT, 
	FOREIGN KEY(thread_key) REFERENCES threads ("key") ON DELETE CASCADE
);
INSERT INTO "runs" VALUES(1,'default','finished','ann',1,1,'assistant','3d7c938d0c7b96c3',NULL,'completed',0,0,'6bf2fb8e-55a1-4bac-83c0-be4d832dd74b',0,0,0,0,0,'{}',NULL,1,'{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T07:54:02.876Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T07:54:02.876Z"},"model":"scripted/test"}}',NULL,1798271642871,1798271643000);
INSERT INTO "runs" VALUES(2,'default','waiting','ann',1,2,'assistant','3d7c938d0c7b96c3',NULL,'interrupted',0,0,'6bf2fb8e-55a1-4bac-83c0-be4d832dd74b',0,0,0,0,0,'{}',NULL,1,'{"result":null,"error":null,"interrupts":[{"id":"cad30aa2-71f6-5178-ae91-18132ba4f2df","reason":"tool_call","message":"Allow refund?","toolCallId":"call_2","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-02T07:54:03.018Z","metadata":{"tool":"refund","arguments":{"to":"Cy"}}}],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T07:54:03.011Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T07:54:03.011Z"},"model":"scripted/test"}}',NULL,1798271643008,1798271643019);
INSERT INTO "runs" VALUES(3,'default','flying','ann',1,3,'assistant','3d7c938d0c7b96c3',NULL,'running',0,0,'6bf2fb8e-55a1-4bac-83c0-be4d832dd74b',0,0,0,0,0,'{}',NULL,1,NULL,NULL,1798271643033,NULL);
CREATE TABLE secret_agents (
	secret_key INTEGER NOT NULL, 
	agent TEXT NOT NULL, 
	lent BOOLEAN NOT NULL, 
	urls TEXT NOT NULL, 
	PRIMARY KEY (secret_key, agent), 
	FOREIGN KEY(secret_key) REFERENCES secrets ("key") ON DELETE CASCADE
);
INSERT INTO "secret_agents" VALUES(1,'assistant',0,'[]');
CREATE TABLE secrets (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	name TEXT NOT NULL, 
	admin BOOLEAN NOT NULL, 
	key_id TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	updated_at BIGINT NOT NULL
);
INSERT INTO "secrets" VALUES(1,'default','ann','BANK',1,'286dafcc9ad3556f','QGZfm1gjNClBJW6yizsB6ICDj/eMOcWPRxM/z5KvSjNqaIr0NzY=',1798271642716);
CREATE TABLE skill_versions (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	name TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	description TEXT NOT NULL, 
	instructions TEXT NOT NULL, 
	deleted BOOLEAN NOT NULL, 
	author TEXT NOT NULL, 
	run_id TEXT, 
	created_at BIGINT NOT NULL
);
CREATE TABLE stored_agents (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	latest INTEGER NOT NULL, 
	deleted BOOLEAN NOT NULL, 
	summary TEXT NOT NULL
);
INSERT INTO "stored_agents" VALUES(1,'default','poet','ann',1,0,'{"name":null,"description":"","metadata":{},"model":null,"allowed_models":[]}');
CREATE TABLE task_waits (
	task_key INTEGER NOT NULL, 
	for_key INTEGER NOT NULL, 
	PRIMARY KEY (task_key, for_key), 
	FOREIGN KEY(for_key) REFERENCES tasks ("key") ON DELETE CASCADE, 
	FOREIGN KEY(task_key) REFERENCES tasks ("key") ON DELETE CASCADE
);
CREATE TABLE tasks (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	title TEXT NOT NULL, 
	details TEXT NOT NULL, 
	"after" TEXT NOT NULL, 
	checker TEXT, 
	wake BOOLEAN NOT NULL, 
	deadline BIGINT, 
	status TEXT NOT NULL, 
	round INTEGER NOT NULL, 
	wake_failed BOOLEAN NOT NULL, 
	ready_at BIGINT NOT NULL, 
	thread_id TEXT, 
	note TEXT, 
	result TEXT, 
	reason TEXT, 
	fix TEXT, 
	created_at BIGINT NOT NULL, 
	updated_at BIGINT NOT NULL
);
INSERT INTO "tasks" VALUES(1,'default','a6804638-41a8-4ce5-8406-ce2b5a3af78b','ann','assistant','File it','','[]',NULL,0,NULL,'ready',0,0,1798271642831,NULL,NULL,NULL,NULL,NULL,1798271642831,1798271642831);
CREATE TABLE thread_grants (
	thread_key INTEGER NOT NULL, 
	person TEXT NOT NULL, 
	level TEXT NOT NULL, 
	PRIMARY KEY (thread_key, person), 
	FOREIGN KEY(thread_key) REFERENCES threads ("key") ON DELETE CASCADE
);
CREATE TABLE threads (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	title TEXT NOT NULL, 
	pinned INTEGER, 
	parent INTEGER, 
	root INTEGER, 
	head INTEGER NOT NULL, 
	size INTEGER NOT NULL, 
	state TEXT, 
	carry TEXT, 
	waiting TEXT, 
	created_at BIGINT NOT NULL, 
	updated_at BIGINT NOT NULL, 
	FOREIGN KEY(parent) REFERENCES threads ("key") ON DELETE CASCADE
);
INSERT INTO "threads" VALUES(1,'default','finished','ann','assistant','Pay Bob',NULL,NULL,NULL,4,4,NULL,'{"prompt":"c612beb945f3bf66"}',NULL,1798271642869,1798271643000);
INSERT INTO "threads" VALUES(2,'default','waiting','ann','assistant','Refund Cy',NULL,NULL,NULL,2,2,NULL,'{"prompt":"c612beb945f3bf66"}','{"turn":2,"calls":[],"unsure":[],"private":{},"options":{}}',1798271643008,1798271643018);
INSERT INTO "threads" VALUES(3,'default','flying','ann','assistant','Pay Di',NULL,NULL,NULL,3,3,NULL,'{"prompt":"c612beb945f3bf66"}',NULL,1798271643032,1798271643047);
CREATE INDEX audit_log_by_tenant ON audit_log (tenant, "key");
CREATE UNIQUE INDEX automations_by_id ON automations (tenant, id);
CREATE INDEX automations_by_owner ON automations (tenant, owner, "key");
CREATE INDEX automations_by_time ON automations (next_at);
CREATE UNIQUE INDEX context_files_by_path ON context_files (tenant, agent, path);
CREATE INDEX memories_by_owner ON memories (tenant, agent, owner, digest);
CREATE UNIQUE INDEX secrets_by_name ON secrets (tenant, owner, name);
CREATE UNIQUE INDEX skill_versions_by_name ON skill_versions (tenant, agent, owner, name, version);
CREATE UNIQUE INDEX stored_agents_by_id ON stored_agents (tenant, id);
CREATE INDEX tasks_by_checker ON tasks (tenant, checker, "key");
CREATE UNIQUE INDEX tasks_by_id ON tasks (tenant, id);
CREATE INDEX tasks_by_owner ON tasks (tenant, owner, "key");
CREATE INDEX tasks_watched ON tasks ("key") WHERE status IN ('waiting', 'ready', 'working');
CREATE UNIQUE INDEX threads_by_id ON threads (tenant, id);
CREATE INDEX threads_by_owner ON threads (tenant, owner, updated_at);
CREATE INDEX threads_by_parent ON threads (parent) WHERE parent IS NOT NULL;
CREATE INDEX interrupts_by_thread ON interrupts (thread_key, turn);
CREATE INDEX interrupts_open ON interrupts ("key") WHERE status = 'open';
CREATE UNIQUE INDEX messages_by_id ON messages (thread_key, id, digest);
CREATE INDEX runs_active ON runs (thread_key) WHERE status IN ('queued', 'running');
CREATE UNIQUE INDEX runs_by_id ON runs (tenant, id);
CREATE INDEX runs_by_owner ON runs (tenant, owner, "key");
CREATE INDEX runs_by_thread ON runs (thread_key, "key");
CREATE UNIQUE INDEX runs_one_per_thread ON runs (thread_key) WHERE status = 'running';
CREATE INDEX secret_agents_by_agent ON secret_agents (agent);
CREATE INDEX task_waits_by_target ON task_waits (for_key);
CREATE INDEX thread_grants_by_person ON thread_grants (person);
CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN INSERT INTO memory_terms (rowid, terms) VALUES (new.key, new.terms); END;
CREATE TRIGGER memory_changed AFTER UPDATE OF terms ON memories BEGIN UPDATE memory_terms SET terms = new.terms WHERE rowid = new.key; END;
CREATE TRIGGER memory_deleted AFTER DELETE ON memories BEGIN DELETE FROM memory_terms WHERE rowid = old.key; END;
PRAGMA writable_schema=OFF;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('secrets',1);
INSERT INTO "sqlite_sequence" VALUES('audit_log',7);
INSERT INTO "sqlite_sequence" VALUES('stored_agents',1);
INSERT INTO "sqlite_sequence" VALUES('memories',1);
INSERT INTO "sqlite_sequence" VALUES('tasks',1);
INSERT INTO "sqlite_sequence" VALUES('automations',1);
INSERT INTO "sqlite_sequence" VALUES('threads',3);
INSERT INTO "sqlite_sequence" VALUES('runs',3);
COMMIT;
