-- Test key: pdk_fa5d650b_205a96594a7d3a1751f5c34eabc6c3db53f8fc8e74926360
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
INSERT INTO "agent_versions" VALUES(1,1,'Answer in verse.','ann',1798275118491);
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
INSERT INTO "api_keys" VALUES('pdk_fa5d650b','e336126424910814b03d130b9f5ff21aff44448fc1e63fef54315caf022c8be1','default','ann',1,1798275117948);
CREATE TABLE audit_log (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	action TEXT NOT NULL, 
	target TEXT NOT NULL, 
	details TEXT NOT NULL, 
	created_at BIGINT NOT NULL
);
INSERT INTO "audit_log" VALUES(1,'default','(operator)','key.create','pdk_fa5d650b','{"user":"ann","admin":true}',1798275117950);
INSERT INTO "audit_log" VALUES(2,'default','ann','secret.put','BANK','{"agents":["assistant"],"lend":[]}',1798275118465);
INSERT INTO "audit_log" VALUES(3,'default','ann','agent.create','poet','{"version":"1"}',1798275118493);
INSERT INTO "audit_log" VALUES(4,'default','ann','task.create','cf7471bf-58dc-46fd-b973-d34ef464bad5','{"agent":"assistant"}',1798275118585);
INSERT INTO "audit_log" VALUES(5,'default','ann','automation.create','339b5ef1-70c3-4f2c-860c-d069f1ad86b0','{"agent":"poet"}',1798275118618);
INSERT INTO "audit_log" VALUES(6,'default','ann','run.start','finished','{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"finished"}',1798275118630);
INSERT INTO "audit_log" VALUES(7,'default','ann','run.start','waiting','{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"waiting"}',1798275118788);
INSERT INTO "audit_log" VALUES(8,'default','ann','run.start','flying','{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"flying"}',1798275118823);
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
INSERT INTO "automations" VALUES(1,'default','339b5ef1-70c3-4f2c-860c-d069f1ad86b0','ann','poet','Rhyme','{}',NULL,4922899200000,'UTC','active',4922899200000,0,NULL,NULL,1798275118609);
CREATE TABLE checkpoints (
	run_key INTEGER NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (run_key), 
	FOREIGN KEY(run_key) REFERENCES runs ("key") ON DELETE CASCADE
);
INSERT INTO "checkpoints" VALUES(1,'{"clock":1798275118632,"turn":1,"step":1,"calls":1,"started":[],"unsure":[],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T08:51:58.632Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:51:58.632Z"},"model":"scripted/test"},"private":{},"version":1}');
INSERT INTO "checkpoints" VALUES(3,'{"clock":1798275118826,"turn":3,"step":1,"calls":1,"started":[],"unsure":[],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T08:51:58.826Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:51:58.826Z"},"model":"scripted/test"},"private":{},"version":1}');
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
INSERT INTO "interrupts" VALUES(1,'1ea92486-4d18-5328-b4e5-ca1e1e055716',2,2,2,'3d7c938d0c7b96c3','{"id":"1ea92486-4d18-5328-b4e5-ca1e1e055716","reason":"tool_call","message":"Allow refund?","toolCallId":"call_2","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-02T08:51:58.802Z","metadata":{"tool":"refund","arguments":{"to":"Cy"}}}','open',NULL,NULL,NULL,1798275118802,4951875118802);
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
INSERT INTO "memories" VALUES(1,'824aca33-5587-400a-943d-2305be15862d','default','assistant','ann',0,'fact','Ann likes tea.','bd56e5c01309baec','ann likes tea','api',NULL,1798275118546,1798275118560);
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
INSERT INTO "messages" VALUES(1,1,0,'9d9da6ee-39b3-4e7f-9e52-f2ce69df32c4','9ef5f7dc362a0e2c','f1bc60eaacbe5976',1,1,'{"id":"9d9da6ee-39b3-4e7f-9e52-f2ce69df32c4","role":"user","content":"Pay Bob"}',NULL);
INSERT INTO "messages" VALUES(1,2,1,'ef54002c-e6b6-4851-acac-8716cedfef35','','f1bc60eaacbe5976',1,1,'{"id":"ef54002c-e6b6-4851-acac-8716cedfef35","role":"assistant","content":"","tool_calls":[["call_1","pay","{\"to\": \"Bob\"}"]]}','{"prompt":"c612beb945f3bf66"}');
INSERT INTO "messages" VALUES(1,3,2,'2b2dac02-87f0-41d4-a2fb-ce32e9fb7f0a','','f1bc60eaacbe5976',1,1,'{"id":"2b2dac02-87f0-41d4-a2fb-ce32e9fb7f0a","role":"tool","content":"Paid Bob.","tool_call_id":"call_1"}',NULL);
INSERT INTO "messages" VALUES(1,4,3,'a76f575e-7ab0-4ca9-bf01-2e2a136f4df1','','f1bc60eaacbe5976',1,1,'{"id":"a76f575e-7ab0-4ca9-bf01-2e2a136f4df1","role":"assistant","content":"Bob is paid."}','{"prompt":"c612beb945f3bf66"}');
INSERT INTO "messages" VALUES(2,1,0,'33079362-f973-415a-9c85-65609b42d737','20ebf3633b50b3dc','6f4ffa3b91fc014c',2,2,'{"id":"33079362-f973-415a-9c85-65609b42d737","role":"user","content":"Refund Cy"}',NULL);
INSERT INTO "messages" VALUES(2,2,1,'7357684d-37ca-4148-a702-6e230ef262b6','','6f4ffa3b91fc014c',2,2,'{"id":"7357684d-37ca-4148-a702-6e230ef262b6","role":"assistant","content":"","tool_calls":[["call_2","refund","{\"to\": \"Cy\"}"]]}','{"prompt":"c612beb945f3bf66"}');
INSERT INTO "messages" VALUES(3,1,0,'6a34a5e1-2ef6-4a5a-aa33-7366e4b156d1','c89560c1d4e1fba8','3cb23ea815b7442f',3,3,'{"id":"6a34a5e1-2ef6-4a5a-aa33-7366e4b156d1","role":"user","content":"Pay Di"}',NULL);
INSERT INTO "messages" VALUES(3,2,1,'e02617d0-ac9c-41a6-a6a2-fefd555ce2f6','','3cb23ea815b7442f',3,3,'{"id":"e02617d0-ac9c-41a6-a6a2-fefd555ce2f6","role":"assistant","content":"","tool_calls":[["call_3","pay","{\"to\": \"Di\"}"]]}','{"prompt":"c612beb945f3bf66"}');
INSERT INTO "messages" VALUES(3,3,2,'1683f7c2-8bb6-4ebe-af2a-6d5eaf6d5570','','3cb23ea815b7442f',3,3,'{"id":"1683f7c2-8bb6-4ebe-af2a-6d5eaf6d5570","role":"tool","content":"Paid Di.","tool_call_id":"call_3"}',NULL);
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
INSERT INTO "replicas" VALUES('aa04eefb-40e8-4e7f-911a-396ae1a1aef2',1798275116000);
CREATE TABLE run_events (
	run_key INTEGER NOT NULL, 
	seq INTEGER NOT NULL, 
	type TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (run_key, seq)
);
INSERT INTO "run_events" VALUES(1,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"finished","runId":"finished","protocolVersion":"1.0","timestamp":1798275118632}');
INSERT INTO "run_events" VALUES(1,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-26T08:51:58.632Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:51:58.632Z"},"timestamp":1798275118632}');
INSERT INTO "run_events" VALUES(1,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798275118733}');
INSERT INTO "run_events" VALUES(1,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_1","toolCallName":"pay","parentMessageId":"ef54002c-e6b6-4851-acac-8716cedfef35","timestamp":1798275118742}');
INSERT INTO "run_events" VALUES(1,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_1","delta":"{\"to\": \"Bob\"}"}');
INSERT INTO "run_events" VALUES(1,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_1","timestamp":1798275118743}');
INSERT INTO "run_events" VALUES(1,7,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"2b2dac02-87f0-41d4-a2fb-ce32e9fb7f0a","toolCallId":"call_1","role":"tool","content":"Paid Bob.","metadata":{"failed":false,"durationMs":15},"timestamp":1798275118759}');
INSERT INTO "run_events" VALUES(1,8,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":9,"stop":"end"},"timestamp":1798275118759}');
INSERT INTO "run_events" VALUES(1,9,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798275118765}');
INSERT INTO "run_events" VALUES(1,10,'TEXT_MESSAGE_START','{"type":"TEXT_MESSAGE_START","messageId":"a76f575e-7ab0-4ca9-bf01-2e2a136f4df1","role":"assistant","timestamp":1798275118769}');
INSERT INTO "run_events" VALUES(1,11,'TEXT_MESSAGE_CONTENT','{"type":"TEXT_MESSAGE_CONTENT","messageId":"a76f575e-7ab0-4ca9-bf01-2e2a136f4df1","delta":"Bob is paid."}');
INSERT INTO "run_events" VALUES(1,12,'TEXT_MESSAGE_END','{"type":"TEXT_MESSAGE_END","messageId":"a76f575e-7ab0-4ca9-bf01-2e2a136f4df1","timestamp":1798275118770}');
INSERT INTO "run_events" VALUES(1,13,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":4,"stop":"end"},"timestamp":1798275118771}');
INSERT INTO "run_events" VALUES(1,14,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"finished","runId":"finished","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T08:51:58.632Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:51:58.632Z"},"model":"scripted/test","costUsd":null},"timestamp":1798275118771}');
INSERT INTO "run_events" VALUES(2,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"waiting","runId":"waiting","protocolVersion":"1.0","timestamp":1798275118791}');
INSERT INTO "run_events" VALUES(2,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-26T08:51:58.791Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:51:58.791Z"},"timestamp":1798275118791}');
INSERT INTO "run_events" VALUES(2,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798275118798}');
INSERT INTO "run_events" VALUES(2,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_2","toolCallName":"refund","parentMessageId":"7357684d-37ca-4148-a702-6e230ef262b6","timestamp":1798275118801}');
INSERT INTO "run_events" VALUES(2,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_2","delta":"{\"to\": \"Cy\"}"}');
INSERT INTO "run_events" VALUES(2,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_2","timestamp":1798275118801}');
INSERT INTO "run_events" VALUES(2,7,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":2,"stop":"end"},"timestamp":1798275118802}');
INSERT INTO "run_events" VALUES(2,8,'MESSAGES_SNAPSHOT','{"type":"MESSAGES_SNAPSHOT","head":2,"extra":[],"timestamp":1798275118802}');
INSERT INTO "run_events" VALUES(2,9,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"waiting","runId":"waiting","outcome":{"type":"interrupt","interrupts":[{"id":"1ea92486-4d18-5328-b4e5-ca1e1e055716","reason":"tool_call","message":"Allow refund?","toolCallId":"call_2","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-02T08:51:58.802Z","metadata":{"tool":"refund","arguments":{"to":"Cy"}}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T08:51:58.791Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:51:58.791Z"},"model":"scripted/test","costUsd":null},"timestamp":1798275118802}');
INSERT INTO "run_events" VALUES(3,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"flying","runId":"flying","protocolVersion":"1.0","timestamp":1798275118826}');
INSERT INTO "run_events" VALUES(3,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-26T08:51:58.826Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:51:58.826Z"},"timestamp":1798275118826}');
INSERT INTO "run_events" VALUES(3,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798275118831}');
INSERT INTO "run_events" VALUES(3,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_3","toolCallName":"pay","parentMessageId":"e02617d0-ac9c-41a6-a6a2-fefd555ce2f6","timestamp":1798275118834}');
INSERT INTO "run_events" VALUES(3,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_3","delta":"{\"to\": \"Di\"}"}');
INSERT INTO "run_events" VALUES(3,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_3","timestamp":1798275118835}');
INSERT INTO "run_events" VALUES(3,7,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"1683f7c2-8bb6-4ebe-af2a-6d5eaf6d5570","toolCallId":"call_3","role":"tool","content":"Paid Di.","metadata":{"failed":false,"durationMs":10},"timestamp":1798275118846}');
INSERT INTO "run_events" VALUES(3,8,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":4,"stop":"end"},"timestamp":1798275118846}');
INSERT INTO "run_events" VALUES(3,9,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798275118848}');
INSERT INTO "run_events" VALUES(3,10,'TEXT_MESSAGE_START','{"type":"TEXT_MESSAGE_START","messageId":"261fb425-0534-43c3-84ec-4b480fc234bb","role":"assistant","timestamp":1798275118850}');
INSERT INTO "run_events" VALUES(3,11,'TEXT_MESSAGE_CONTENT','{"type":"TEXT_MESSAGE_CONTENT","messageId":"261fb425-0534-43c3-84ec-4b480fc234bb","delta":"Di is"}');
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
INSERT INTO "runs" VALUES(1,'default','finished','ann',1,1,'assistant','3d7c938d0c7b96c3',NULL,'completed',0,0,'aa04eefb-40e8-4e7f-911a-396ae1a1aef2',0,0,0,0,0,'{}',NULL,1,'{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T08:51:58.632Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:51:58.632Z"},"model":"scripted/test"}}',NULL,1798275118627,1798275118771);
INSERT INTO "runs" VALUES(2,'default','waiting','ann',1,2,'assistant','3d7c938d0c7b96c3',NULL,'interrupted',0,0,'aa04eefb-40e8-4e7f-911a-396ae1a1aef2',0,0,0,0,0,'{}',NULL,1,'{"result":null,"error":null,"interrupts":[{"id":"1ea92486-4d18-5328-b4e5-ca1e1e055716","reason":"tool_call","message":"Allow refund?","toolCallId":"call_2","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-02T08:51:58.802Z","metadata":{"tool":"refund","arguments":{"to":"Cy"}}}],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-26T08:51:58.791Z","currentDateUtc":"2026-12-26","runStartedAtUtc":"2026-12-26T08:51:58.791Z"},"model":"scripted/test"}}',NULL,1798275118788,1798275118802);
INSERT INTO "runs" VALUES(3,'default','flying','ann',1,3,'assistant','3d7c938d0c7b96c3',NULL,'running',0,0,'aa04eefb-40e8-4e7f-911a-396ae1a1aef2',0,0,0,0,0,'{}',NULL,1,NULL,NULL,1798275118823,NULL);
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
INSERT INTO "secrets" VALUES(1,'default','ann','BANK',1,'286dafcc9ad3556f','P1zYyJOZYhP3CDdXDMvRRY9NHXkcVrBlJk4FfFaBpbl2dFv6qCY=',1798275118457);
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
INSERT INTO "tasks" VALUES(1,'default','cf7471bf-58dc-46fd-b973-d34ef464bad5','ann','assistant','File it','','[]',NULL,0,NULL,'ready',0,0,1798275118582,NULL,NULL,NULL,NULL,NULL,1798275118582,1798275118582);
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
INSERT INTO "threads" VALUES(1,'default','finished','ann','assistant','Pay Bob',NULL,NULL,NULL,4,4,NULL,'{"prompt":"c612beb945f3bf66"}',NULL,1798275118625,1798275118632);
INSERT INTO "threads" VALUES(2,'default','waiting','ann','assistant','Refund Cy',NULL,NULL,NULL,2,2,NULL,'{"prompt":"c612beb945f3bf66"}','{"turn":2,"calls":[],"unsure":[],"private":{},"options":{"begun_by":"ann"}}',1798275118787,1798275118791);
INSERT INTO "threads" VALUES(3,'default','flying','ann','assistant','Pay Di',NULL,NULL,NULL,3,3,NULL,'{"prompt":"c612beb945f3bf66"}',NULL,1798275118821,1798275118826);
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
CREATE INDEX threads_by_tenant ON threads (tenant, updated_at);
CREATE INDEX interrupts_by_thread ON interrupts (thread_key, turn);
CREATE INDEX interrupts_open ON interrupts ("key") WHERE status = 'open';
CREATE UNIQUE INDEX messages_by_id ON messages (thread_key, id, digest);
CREATE INDEX runs_active ON runs (thread_key) WHERE status IN ('queued', 'running');
CREATE UNIQUE INDEX runs_by_id ON runs (tenant, id);
CREATE INDEX runs_by_owner ON runs (tenant, owner, "key");
CREATE INDEX runs_by_thread ON runs (thread_key, "key");
CREATE INDEX runs_failed ON runs (tenant, "key") WHERE status = 'failed';
CREATE UNIQUE INDEX runs_one_per_thread ON runs (thread_key) WHERE status = 'running';
CREATE INDEX secret_agents_by_agent ON secret_agents (agent);
CREATE INDEX task_waits_by_target ON task_waits (for_key);
CREATE INDEX thread_grants_by_person ON thread_grants (person);
CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN INSERT INTO memory_terms (rowid, terms) VALUES (new.key, new.terms); END;
CREATE TRIGGER memory_changed AFTER UPDATE OF terms ON memories BEGIN UPDATE memory_terms SET terms = new.terms WHERE rowid = new.key; END;
CREATE TRIGGER memory_deleted AFTER DELETE ON memories BEGIN DELETE FROM memory_terms WHERE rowid = old.key; END;
PRAGMA writable_schema=OFF;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('audit_log',8);
INSERT INTO "sqlite_sequence" VALUES('secrets',1);
INSERT INTO "sqlite_sequence" VALUES('stored_agents',1);
INSERT INTO "sqlite_sequence" VALUES('memories',1);
INSERT INTO "sqlite_sequence" VALUES('tasks',1);
INSERT INTO "sqlite_sequence" VALUES('automations',1);
INSERT INTO "sqlite_sequence" VALUES('threads',3);
INSERT INTO "sqlite_sequence" VALUES('runs',3);
COMMIT;
