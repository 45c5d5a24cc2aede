-- Test key: pdk_34976c92_f8455b08e77753572817931fbdb9995fcbda2e8e6af3cd88
BEGIN TRANSACTION;
CREATE TABLE actions (
	thread_key INTEGER NOT NULL, 
	call TEXT NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	effect TEXT NOT NULL, 
	status TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	attempt INTEGER NOT NULL, 
	result TEXT, 
	due_at BIGINT, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (thread_key, call, name), 
	FOREIGN KEY(thread_key) REFERENCES threads ("key") ON DELETE CASCADE
);
INSERT INTO "actions" VALUES(1,'d4c515a4-c29d-5dad-bd9c-56d9884f0667','bank','once','write','done',0,1,'"605a707fab8547b6820ca158a02db813"',NULL,1798695431584);
INSERT INTO "actions" VALUES(1,'d4c515a4-c29d-5dad-bd9c-56d9884f0667','paid:50','signal','read','waiting',1,0,NULL,NULL,1798695431593);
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
INSERT INTO "agent_versions" VALUES(1,1,'Answer in verse.','ann',1798695429271);
CREATE TABLE api_keys (
	id TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	admin BOOLEAN NOT NULL, 
	created_at BIGINT NOT NULL, roles TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (hash)
);
INSERT INTO "api_keys" VALUES('pdk_34976c92','0943b43a707ef31a5badf9db543f2409ff6279e1a11373b70297d8c3eddae37a','default','ann',1,1798695428675,'[]');
INSERT INTO "api_keys" VALUES('pdk_d4f42d59','f865d63526a30f85de858fd401ab89780797f392f6dfb1c4027affa8c5ebfd5a','acme','bob',1,1798695430788,'[]');
CREATE TABLE audit_log (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	action TEXT NOT NULL, 
	target TEXT NOT NULL, 
	details TEXT NOT NULL, 
	created_at BIGINT NOT NULL
);
INSERT INTO "audit_log" VALUES(1,'default','(operator)','key.create','pdk_34976c92','{"user":"ann","admin":true}',1798695428685);
INSERT INTO "audit_log" VALUES(2,'default','ann','secret.put','BANK','{"agents":["assistant"],"lend":[]}',1798695429229);
INSERT INTO "audit_log" VALUES(3,'default','ann','agent.create','poet','{"version":"1"}',1798695429274);
INSERT INTO "audit_log" VALUES(4,'default','ann','task.create','f0d9de33-9f78-41e4-9a7b-2599500f7f96','{"agent":"assistant"}',1798695429341);
INSERT INTO "audit_log" VALUES(5,'default','ann','automation.create','cd37ca57-4808-4645-bf3d-2f6f7672221a','{"agent":"poet"}',1798695429388);
INSERT INTO "audit_log" VALUES(6,'acme','(operator)','key.create','pdk_d4f42d59','{"user":"bob","admin":true}',1798695430789);
INSERT INTO "audit_log" VALUES(7,'acme','bob','agent.upload','support','{"path":"hours.md"}',1798695431195);
INSERT INTO "audit_log" VALUES(8,'acme','bob','run.start','a590ece4-5a2b-426a-91c7-a40c9ea072a5','{"agent":"support","version":"2a55cb063a3a3fe8","threadId":"signal"}',1798695431439);
INSERT INTO "audit_log" VALUES(9,'acme','bob','run.start','83ec8245-d7d7-44c6-83e6-824e10d50aa8','{"agent":"support","version":"2a55cb063a3a3fe8","threadId":"approver"}',1798695431646);
INSERT INTO "audit_log" VALUES(10,'acme','bob','signal.send','paid:250','{}',1798695431690);
INSERT INTO "audit_log" VALUES(11,'acme','bob','run.start','77d6a104-7fc2-416b-a3ce-ba93f8267d8a','{"agent":"support","version":"2a55cb063a3a3fe8","threadId":"doubt"}',1798695431701);
INSERT INTO "audit_log" VALUES(12,'default','ann','run.start','finished','{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"finished"}',1798695431804);
INSERT INTO "audit_log" VALUES(13,'default','ann','run.start','waiting','{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"waiting"}',1798695431867);
INSERT INTO "audit_log" VALUES(14,'default','ann','run.start','flying','{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"flying"}',1798695431902);
INSERT INTO "audit_log" VALUES(15,'default','ann','run.start','queued','{"agent":"assistant","version":"3d7c938d0c7b96c3","threadId":"flying"}',1798695431950);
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
, changed_after INTEGER);
INSERT INTO "automations" VALUES(1,'default','cd37ca57-4808-4645-bf3d-2f6f7672221a','ann','poet','Rhyme','{}',NULL,4922899200000,'UTC','active',4922899200000,0,NULL,NULL,1798695429385,NULL);
CREATE TABLE budget_alerts (
	tenant TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	limit_usd DOUBLE NOT NULL, 
	percent INTEGER NOT NULL, 
	starts_at BIGINT NOT NULL, 
	PRIMARY KEY (tenant, owner, limit_usd, percent, starts_at)
);
CREATE TABLE checkpoints (
	run_key INTEGER NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (run_key), 
	FOREIGN KEY(run_key) REFERENCES runs ("key") ON DELETE CASCADE
);
INSERT INTO "checkpoints" VALUES(1,'{"clock":1798695431441,"turn":1,"step":1,"calls":0,"started":["call_1"],"intents":{"call_1":{"effect":"durable","id":"d4c515a4-c29d-5dad-bd9c-56d9884f0667","tool":"settle","repeats":null,"fingerprints":["3cd5dc7e757a50ce"],"cut":[],"ran_seconds":0.006869714000458771,"done":["bank"],"done_count":1,"wrote":true}},"paused":false,"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null,"cache_write_1h_input_tokens":0}},"billed":["tIpxjwJ1"],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.441Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.441Z"},"model":"scripted/test"},"private":{}}');
INSERT INTO "checkpoints" VALUES(2,'{"clock":1798695431649,"turn":2,"step":0,"calls":0,"started":[],"intents":{},"paused":false,"usage":{},"billed":[],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.649Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.649Z"}},"private":{}}');
INSERT INTO "checkpoints" VALUES(3,'{"clock":1798695431704,"turn":3,"step":1,"calls":1,"started":[],"intents":{},"paused":false,"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null,"cache_write_1h_input_tokens":0}},"billed":["Q2ddMMh1"],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.704Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.704Z"},"model":"scripted/test"},"private":{}}');
INSERT INTO "checkpoints" VALUES(4,'{"clock":1798695431806,"turn":4,"step":1,"calls":1,"started":[],"intents":{},"paused":false,"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null,"cache_write_1h_input_tokens":0}},"billed":["sAFnfmSy"],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.806Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.806Z"},"model":"scripted/test"},"private":{}}');
INSERT INTO "checkpoints" VALUES(5,'{"clock":1798695431870,"turn":5,"step":0,"calls":0,"started":[],"intents":{},"paused":false,"usage":{},"billed":[],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.870Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.870Z"}},"private":{}}');
INSERT INTO "checkpoints" VALUES(6,'{"clock":1798695431905,"turn":6,"step":1,"calls":1,"started":[],"intents":{},"paused":false,"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null,"cache_write_1h_input_tokens":0}},"billed":["85ehQ_dQ"],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.905Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.905Z"},"model":"scripted/test"},"private":{}}');
CREATE TABLE compatibility (
	revision TEXT NOT NULL, 
	oldest_neighbour TEXT NOT NULL, 
	PRIMARY KEY (revision)
);
INSERT INTO "compatibility" VALUES('0021','0012');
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
, data BLOB, fingerprint TEXT);
INSERT INTO "context_files" VALUES(1,'acme','support','hours.md',NULL,16,'bob',1798695431194,'We open at nine.',NULL,'4a0ba6d4db9ae0a92fac1fa5be0bb5ad97c9870708fd92c93648825cdbfb6b67');
CREATE TABLE counted_calls (
	run_key INTEGER NOT NULL, 
	call TEXT NOT NULL, 
	PRIMARY KEY (run_key, call), 
	FOREIGN KEY(run_key) REFERENCES runs ("key") ON DELETE CASCADE
);
CREATE TABLE earlier_calls (
	"key" INTEGER NOT NULL, 
	thread_key INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	effect TEXT NOT NULL, 
	fingerprints TEXT NOT NULL, 
	status TEXT NOT NULL, 
	repeated BOOLEAN NOT NULL, 
	copied BOOLEAN NOT NULL, 
	arguments TEXT, 
	requester TEXT, 
	run_id TEXT, 
	settled_by TEXT, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY ("key"), 
	FOREIGN KEY(thread_key) REFERENCES threads ("key") ON DELETE CASCADE
);
INSERT INTO "earlier_calls" VALUES(1,3,'36fa8023-1ebc-52d9-bb2f-85cebd161d88','wire','write','["356175c381581274"]','unknown',0,0,'{"to":"Eve"}','bob','77d6a104-7fc2-416b-a3ce-ba93f8267d8a',NULL,1798695431722);
CREATE TABLE erasures (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	pseudonym TEXT NOT NULL, 
	asked_by TEXT NOT NULL, 
	created_at BIGINT NOT NULL
);
CREATE TABLE feedback (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	thread_key INTEGER NOT NULL, 
	message_id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	run_id TEXT, 
	version TEXT, 
	score INTEGER NOT NULL, 
	comment TEXT, 
	updated_at BIGINT NOT NULL, 
	FOREIGN KEY(thread_key) REFERENCES threads ("key") ON DELETE CASCADE
);
INSERT INTO "feedback" VALUES(1,3,'5c670e03-a3f9-4595-b465-dc2db71a3073','acme','bob','support','77d6a104-7fc2-416b-a3ce-ba93f8267d8a','2a55cb063a3a3fe8',-1,NULL,1798695431793);
CREATE TABLE file_versions (
	agent TEXT NOT NULL, 
	version TEXT NOT NULL, 
	definition TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	PRIMARY KEY (agent, version)
);
INSERT INTO "file_versions" VALUES('assistant','3d7c938d0c7b96c3','{"keys":{"id":"assistant","system":"Be brief.","tools":["pay","refund"],"remember":true},"restrictions":{"denied_tools":[],"denied_calls":[],"asked_calls":[],"allow_lists":[],"read_only":false,"writes_ask":false,"max_steps":null,"url_scopes":[],"run_cost_usd":null,"thread_cost_usd":null}}',1798695426917);
INSERT INTO "file_versions" VALUES('support','2a55cb063a3a3fe8','{"keys":{"id":"support","system":"Help.","tools":["settle","wire"]},"restrictions":{"denied_tools":[],"denied_calls":[],"asked_calls":[],"allow_lists":[],"read_only":false,"writes_ask":false,"max_steps":null,"url_scopes":[],"run_cost_usd":null,"thread_cost_usd":null}}',1798695426917);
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
CREATE TABLE head_starts (
	tenant TEXT NOT NULL, 
	priority INTEGER NOT NULL, 
	PRIMARY KEY (tenant)
);
CREATE TABLE held_calls (
	thread_key INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	replies TEXT, 
	news TEXT NOT NULL, 
	PRIMARY KEY (thread_key, id), 
	FOREIGN KEY(thread_key) REFERENCES threads ("key") ON DELETE CASCADE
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
	expires_at BIGINT NOT NULL, requester TEXT, signature TEXT, wait TEXT, tenant TEXT, approvers TEXT, expired BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY ("key"), 
	FOREIGN KEY(thread_key) REFERENCES threads ("key") ON DELETE CASCADE, 
	UNIQUE (id)
);
INSERT INTO "interrupts" VALUES(1,'0b9a58df-24d8-5f02-8d28-2684dba569df',2,2,0,'2a55cb063a3a3fe8','{"id":"0b9a58df-24d8-5f02-8d28-2684dba569df","reason":"tool_call","message":"Allow settle?","toolCallId":"call_2","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"}},"required":["approved"]},"expiresAt":"2126-12-07T05:37:11.663Z","metadata":{"tool":"settle","arguments":{"amount":250},"parameters":{"additionalProperties":false,"properties":{"amount":{"type":"integer"}},"required":["amount"],"type":"object"},"requester":"bob"}}','open',NULL,NULL,NULL,1798695431663,4952295431663,'bob','f4186d7fe02632f9','fe2d20f9-0d42-5275-a68a-26dd783864c1','acme','{"function": null, "of_unknown_outcome": false, "roles": [["manager"]]}',0);
INSERT INTO "interrupts" VALUES(2,'80a2c72b-7ad7-5184-8b0f-4f77bdf49600',5,5,5,'3d7c938d0c7b96c3','{"id":"80a2c72b-7ad7-5184-8b0f-4f77bdf49600","reason":"tool_call","message":"Allow refund?","toolCallId":"call_5","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-07T05:37:11.885Z","metadata":{"tool":"refund","arguments":{"to":"Cy"},"parameters":{"additionalProperties":false,"properties":{"to":{"type":"string"}},"required":["to"],"type":"object"},"requester":"ann"}}','open',NULL,NULL,NULL,1798695431885,4952295431885,'ann','30980dd48fc8a5b8',NULL,'default',NULL,0);
CREATE TABLE knowledge_documents (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	shelf_key INTEGER NOT NULL, 
	content_id TEXT NOT NULL, 
	status TEXT NOT NULL, 
	problem TEXT, 
	language TEXT NOT NULL, 
	passages INTEGER NOT NULL, 
	revision BIGINT NOT NULL, 
	unused_since BIGINT, 
	data BLOB, 
	FOREIGN KEY(shelf_key) REFERENCES knowledge_shelves ("key") ON DELETE CASCADE
);
INSERT INTO "knowledge_documents" VALUES(1,1,'1.1:markdown:4a0ba6d4db9ae0a92fac1fa5be0bb5ad97c9870708fd92c93648825cdbfb6b67','ready',NULL,'english',1,2,NULL,NULL);
CREATE TABLE knowledge_embeddings (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	document_key INTEGER NOT NULL, 
	model TEXT NOT NULL, 
	done INTEGER NOT NULL, 
	problem TEXT, 
	unused_since BIGINT, 
	FOREIGN KEY(document_key) REFERENCES knowledge_documents ("key") ON DELETE CASCADE
);
CREATE TABLE knowledge_passages (
	document_key INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	digest TEXT NOT NULL, 
	terms BLOB NOT NULL, 
	anchor TEXT NOT NULL, 
	heading TEXT NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (document_key, position), 
	FOREIGN KEY(document_key) REFERENCES knowledge_documents ("key") ON DELETE CASCADE
);
INSERT INTO "knowledge_passages" VALUES(1,0,'76ad40ea7d5980ae',X'020000000000000001014177ADC5AF0D0196093BFD41CF91','','','We open at nine.');
CREATE TABLE knowledge_shelves (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	name TEXT NOT NULL, 
	revision BIGINT NOT NULL, 
	removals BIGINT NOT NULL, 
	problem TEXT, 
	retry_at BIGINT NOT NULL
);
INSERT INTO "knowledge_shelves" VALUES(1,'acme','support','',2,0,NULL,0);
CREATE TABLE last_commits (
	session TEXT NOT NULL, 
	number BIGINT NOT NULL, 
	written_at BIGINT NOT NULL, 
	PRIMARY KEY (session)
);
CREATE TABLE ledger (
	run_key INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	model TEXT NOT NULL, 
	purpose TEXT NOT NULL, 
	status TEXT NOT NULL, 
	estimated BOOLEAN NOT NULL, 
	input_tokens BIGINT NOT NULL, 
	output_tokens BIGINT NOT NULL, 
	reasoning_tokens BIGINT NOT NULL, 
	cached_input_tokens BIGINT NOT NULL, 
	cache_write_input_tokens BIGINT NOT NULL, 
	cost_usd DOUBLE, 
	reserved_usd DOUBLE, 
	reserved_tokens BIGINT, 
	output_price DOUBLE, 
	after_event INTEGER, 
	executor TEXT, 
	created_at BIGINT NOT NULL, 
	ended_at BIGINT, 
	PRIMARY KEY (run_key, id)
);
INSERT INTO "ledger" VALUES(1,'tIpxjwJ1','acme','bob','support','scripted/test','step','completed',0,10,5,0,0,0,NULL,NULL,128000,NULL,3,'33e209cd-c073-4e76-9204-411f0a87f365',1798695431547,1798695431573);
INSERT INTO "ledger" VALUES(2,'-aGiKRdX','acme','bob','support','scripted/test','step','completed',0,10,5,0,0,0,NULL,NULL,128000,NULL,3,'33e209cd-c073-4e76-9204-411f0a87f365',1798695431655,1798695431661);
INSERT INTO "ledger" VALUES(3,'Q2ddMMh1','acme','bob','support','scripted/test','step','completed',0,10,5,0,0,0,NULL,NULL,128000,NULL,3,'33e209cd-c073-4e76-9204-411f0a87f365',1798695431706,1798695431708);
INSERT INTO "ledger" VALUES(3,'fGIioJYB','acme','bob','support','scripted/test','step','completed',0,10,5,0,0,0,NULL,NULL,128000,NULL,9,'33e209cd-c073-4e76-9204-411f0a87f365',1798695431730,1798695431733);
INSERT INTO "ledger" VALUES(4,'sAFnfmSy','default','ann','assistant','scripted/test','step','completed',0,10,5,0,0,0,NULL,NULL,128000,NULL,3,'33e209cd-c073-4e76-9204-411f0a87f365',1798695431824,1798695431827);
INSERT INTO "ledger" VALUES(4,'pbpnr5CJ','default','ann','assistant','scripted/test','step','completed',0,10,5,0,0,0,NULL,NULL,128000,NULL,9,'33e209cd-c073-4e76-9204-411f0a87f365',1798695431853,1798695431854);
INSERT INTO "ledger" VALUES(5,'Dm-7Uq75','default','ann','assistant','scripted/test','step','completed',0,10,5,0,0,0,NULL,NULL,128000,NULL,3,'33e209cd-c073-4e76-9204-411f0a87f365',1798695431878,1798695431884);
INSERT INTO "ledger" VALUES(6,'85ehQ_dQ','default','ann','assistant','scripted/test','step','completed',0,10,5,0,0,0,NULL,NULL,128000,NULL,3,'33e209cd-c073-4e76-9204-411f0a87f365',1798695431911,1798695431917);
INSERT INTO "ledger" VALUES(6,'X5R4w_Lh','default','ann','assistant','scripted/test','step','running',1,433,0,0,0,0,NULL,NULL,128000,NULL,9,'33e209cd-c073-4e76-9204-411f0a87f365',1798695431933,NULL);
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
	source TEXT NOT NULL, 
	source_id TEXT, 
	created_at BIGINT NOT NULL, 
	updated_at BIGINT NOT NULL, promoted BOOLEAN DEFAULT 0 NOT NULL, masked_through BIGINT DEFAULT '0' NOT NULL, 
	UNIQUE (id)
);
INSERT INTO "memories" VALUES(1,'155a6518-6baf-41d2-a7df-8260e8cd655e','default','assistant','ann',0,'fact','Ann likes tea.','bd56e5c01309baec','api',NULL,1798695429302,1798695429302,0,0);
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
	private TEXT, author TEXT, run_id TEXT, created_at BIGINT, 
	PRIMARY KEY (thread_key, seq), 
	FOREIGN KEY(thread_key) REFERENCES threads ("key") ON DELETE CASCADE
);
INSERT INTO "messages" VALUES(1,1,0,'944100fa-ca6b-40f5-845a-9d48f0d85629','b8ae96f2bbc5e636','e162eb7d7d121cb4',1,1,'{"id":"944100fa-ca6b-40f5-845a-9d48f0d85629","role":"user","content":"Settle"}',NULL,'bob','a590ece4-5a2b-426a-91c7-a40c9ea072a5',1798695431441);
INSERT INTO "messages" VALUES(1,2,1,'f3d2ea8a-1579-4cbd-9dfd-4bb8efc5cdf7','','e162eb7d7d121cb4',1,1,'{"id":"f3d2ea8a-1579-4cbd-9dfd-4bb8efc5cdf7","role":"assistant","content":"","tool_calls":[["call_1","settle","{\"amount\": 50}"]]}','{"prompt":"36cd0711ee85ec37","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T05:37:11.441Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T05:37:11.441Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}','support','a590ece4-5a2b-426a-91c7-a40c9ea072a5',1798695431574);
INSERT INTO "messages" VALUES(1,3,2,'be782a50-f35f-473a-b517-2352841ab365','','e162eb7d7d121cb4',1,1,'{"id":"be782a50-f35f-473a-b517-2352841ab365","role":"tool","content":"This call has not finished. It waits for the signal ''paid:50''. These of its actions are done: bank. It goes on by itself, and you will be given its result. Do not make it again.","tool_call_id":"call_1","waiting":true}',NULL,'support','a590ece4-5a2b-426a-91c7-a40c9ea072a5',1798695431595);
INSERT INTO "messages" VALUES(2,1,0,'da60446a-5b49-47f1-a936-468b7cb610d2','b8ae96f2bbc5e636','1ad3154dc87cc000',2,2,'{"id":"da60446a-5b49-47f1-a936-468b7cb610d2","role":"user","content":"Settle"}',NULL,'bob','83ec8245-d7d7-44c6-83e6-824e10d50aa8',1798695431650);
INSERT INTO "messages" VALUES(2,2,1,'a72272c3-6d72-4c55-b51e-c0d073ca115c','','1ad3154dc87cc000',2,2,'{"id":"a72272c3-6d72-4c55-b51e-c0d073ca115c","role":"assistant","content":"","tool_calls":[["call_2","settle","{\"amount\": 250}"]]}','{"prompt":"36cd0711ee85ec37","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T05:37:11.649Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T05:37:11.649Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}','support','83ec8245-d7d7-44c6-83e6-824e10d50aa8',1798695431661);
INSERT INTO "messages" VALUES(2,3,2,'d3a7139b-0148-4f77-892a-2913657bb738','','1ad3154dc87cc000',2,2,'{"id":"d3a7139b-0148-4f77-892a-2913657bb738","role":"tool","content":"This call has not finished. It waits for a person''s approval of settle (until 2126-12-07T05:37:11.663Z). It goes on by itself, and you will be given its result. Do not make it again.","tool_call_id":"call_2","waiting":true}',NULL,'support','83ec8245-d7d7-44c6-83e6-824e10d50aa8',1798695431663);
INSERT INTO "messages" VALUES(3,1,0,'a96426b2-2873-4854-947c-c661ccbbf7b8','dc124cd4775ac7e0','8773e63f129f934a',3,3,'{"id":"a96426b2-2873-4854-947c-c661ccbbf7b8","role":"user","content":"Wire Eve"}',NULL,'bob','77d6a104-7fc2-416b-a3ce-ba93f8267d8a',1798695431704);
INSERT INTO "messages" VALUES(3,2,1,'264f18c3-0bd7-4c0f-9305-f29f3ecc280d','','8773e63f129f934a',3,3,'{"id":"264f18c3-0bd7-4c0f-9305-f29f3ecc280d","role":"assistant","content":"","tool_calls":[["call_3","wire","{\"to\": \"Eve\"}"]]}','{"prompt":"36cd0711ee85ec37","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T05:37:11.704Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T05:37:11.704Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}','support','77d6a104-7fc2-416b-a3ce-ba93f8267d8a',1798695431709);
INSERT INTO "messages" VALUES(3,3,2,'b250af33-18b3-46a3-96de-9d91c3622022','','8773e63f129f934a',3,3,'{"id":"b250af33-18b3-46a3-96de-9d91c3622022","role":"tool","content":"The line broke. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","tool_call_id":"call_3","failed":true,"unknown":true}',NULL,'support','77d6a104-7fc2-416b-a3ce-ba93f8267d8a',1798695431722);
INSERT INTO "messages" VALUES(3,4,3,'5c670e03-a3f9-4595-b465-dc2db71a3073','','8773e63f129f934a',3,3,'{"id":"5c670e03-a3f9-4595-b465-dc2db71a3073","role":"assistant","content":"I cannot tell."}','{"prompt":"36cd0711ee85ec37"}','support','77d6a104-7fc2-416b-a3ce-ba93f8267d8a',1798695431733);
INSERT INTO "messages" VALUES(4,1,0,'bba3fd3a-d10c-4153-82ec-b6b723e8ebb6','9ef5f7dc362a0e2c','bd0fa33801b3b861',4,4,'{"id":"bba3fd3a-d10c-4153-82ec-b6b723e8ebb6","role":"user","content":"Pay Bob"}',NULL,'ann','finished',1798695431806);
INSERT INTO "messages" VALUES(4,2,1,'64b621da-1617-4f2c-9e6a-cd6cb7b892c8','','bd0fa33801b3b861',4,4,'{"id":"64b621da-1617-4f2c-9e6a-cd6cb7b892c8","role":"assistant","content":"","tool_calls":[["call_4","pay","{\"to\": \"Bob\"}"]]}','{"prompt":"c612beb945f3bf66","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T05:37:11.806Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T05:37:11.806Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}','assistant','finished',1798695431828);
INSERT INTO "messages" VALUES(4,3,2,'3c438af7-2805-4eb3-9768-f71bc90be557','','bd0fa33801b3b861',4,4,'{"id":"3c438af7-2805-4eb3-9768-f71bc90be557","role":"tool","content":"Paid Bob.","tool_call_id":"call_4"}','{"receipt":{"id":"1b0c4d41-fc83-541c-b4b2-0f8ab6486bac","tool":"pay","fingerprints":["d7b8b7f036813a5d"],"effect":"write"}}','assistant','finished',1798695431846);
INSERT INTO "messages" VALUES(4,4,3,'794e1187-f982-4738-aa0f-21b0961b3a0d','','bd0fa33801b3b861',4,4,'{"id":"794e1187-f982-4738-aa0f-21b0961b3a0d","role":"assistant","content":"Bob is paid."}','{"prompt":"c612beb945f3bf66"}','assistant','finished',1798695431855);
INSERT INTO "messages" VALUES(5,1,0,'a79155a2-db55-4698-892a-5bc41a803b72','20ebf3633b50b3dc','787bcb5b536fadd4',5,5,'{"id":"a79155a2-db55-4698-892a-5bc41a803b72","role":"user","content":"Refund Cy"}',NULL,'ann','waiting',1798695431870);
INSERT INTO "messages" VALUES(5,2,1,'e057ce60-498f-4817-9b7e-88a973dc58e3','','787bcb5b536fadd4',5,5,'{"id":"e057ce60-498f-4817-9b7e-88a973dc58e3","role":"assistant","content":"","tool_calls":[["call_5","refund","{\"to\": \"Cy\"}"]]}','{"prompt":"c612beb945f3bf66","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T05:37:11.870Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T05:37:11.870Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}','assistant','waiting',1798695431884);
INSERT INTO "messages" VALUES(6,1,0,'8518611e-8878-486a-82fd-20430166a84c','c89560c1d4e1fba8','e4c7b298096deee5',6,6,'{"id":"8518611e-8878-486a-82fd-20430166a84c","role":"user","content":"Pay Di"}',NULL,'ann','flying',1798695431905);
INSERT INTO "messages" VALUES(6,2,1,'bb7f8175-8064-43fe-a361-5c184f0d685a','','e4c7b298096deee5',6,6,'{"id":"bb7f8175-8064-43fe-a361-5c184f0d685a","role":"assistant","content":"","tool_calls":[["call_6","pay","{\"to\": \"Di\"}"]]}','{"prompt":"c612beb945f3bf66","notes":[[null,"runtime_context","<runtime_context>\ncurrent_time_utc: 2026-12-31T05:37:11.905Z\ncurrent_date_utc: 2026-12-31\nrun_started_at_utc: 2026-12-31T05:37:11.905Z\nThe server wrote this block. It is authoritative until the server''s next one.\n</runtime_context>"]]}','assistant','flying',1798695431917);
INSERT INTO "messages" VALUES(6,3,2,'6f1b5922-d010-4ee4-9f66-816d3f58925f','','e4c7b298096deee5',6,6,'{"id":"6f1b5922-d010-4ee4-9f66-816d3f58925f","role":"tool","content":"Paid Di.","tool_call_id":"call_6"}','{"receipt":{"id":"419449bc-bb0d-5de7-a175-819005204e34","tool":"pay","fingerprints":["16cb0552825a93f6"],"effect":"write"}}','assistant','flying',1798695431930);
CREATE TABLE perdure_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT perdure_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "perdure_version" VALUES('0021');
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
INSERT INTO "prompts" VALUES(1,'36cd0711ee85ec37','{"system":["Help.","You have documents. Use search_knowledge when they may bear on a request.","You have context files, which you can search and read when they may bear on a request: [\"hours.md\"]."],"quoted":[],"tools":["settle","wire","list_context_files","search_context_files","read_context_file","search_knowledge"]}');
INSERT INTO "prompts" VALUES(2,'36cd0711ee85ec37','{"system":["Help.","You have documents. Use search_knowledge when they may bear on a request.","You have context files, which you can search and read when they may bear on a request: [\"hours.md\"]."],"quoted":[],"tools":["settle","wire","list_context_files","search_context_files","read_context_file","search_knowledge"]}');
INSERT INTO "prompts" VALUES(3,'36cd0711ee85ec37','{"system":["Help.","You have documents. Use search_knowledge when they may bear on a request.","You have context files, which you can search and read when they may bear on a request: [\"hours.md\"]."],"quoted":[],"tools":["settle","wire","list_context_files","search_context_files","read_context_file","search_knowledge"]}');
INSERT INTO "prompts" VALUES(4,'c612beb945f3bf66','{"system":["Be brief."],"quoted":[],"tools":["pay","refund","remember","recall","forget"]}');
INSERT INTO "prompts" VALUES(5,'c612beb945f3bf66','{"system":["Be brief."],"quoted":[],"tools":["pay","refund","remember","recall","forget"]}');
INSERT INTO "prompts" VALUES(6,'c612beb945f3bf66','{"system":["Be brief."],"quoted":[],"tools":["pay","refund","remember","recall","forget"]}');
CREATE TABLE replica_agents (
	agent TEXT NOT NULL, 
	replica TEXT NOT NULL, 
	version TEXT NOT NULL, 
	joined_at BIGINT NOT NULL, 
	left_at BIGINT, 
	PRIMARY KEY (agent, replica)
);
CREATE TABLE replicas (
	id TEXT NOT NULL, 
	seen_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "replicas" VALUES('33e209cd-c073-4e76-9204-411f0a87f365',1798695426000);
CREATE TABLE revocations (
	owner TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	admin BOOLEAN NOT NULL, roles TEXT, 
	PRIMARY KEY (owner, tenant, admin)
);
CREATE TABLE run_events (
	run_key INTEGER NOT NULL, 
	seq INTEGER NOT NULL, 
	type TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (run_key, seq)
);
INSERT INTO "run_events" VALUES(1,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"signal","runId":"a590ece4-5a2b-426a-91c7-a40c9ea072a5","protocolVersion":"1.0","timestamp":1798695431441}');
INSERT INTO "run_events" VALUES(1,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T05:37:11.441Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.441Z"},"timestamp":1798695431441}');
INSERT INTO "run_events" VALUES(1,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798695431546}');
INSERT INTO "run_events" VALUES(1,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_1","toolCallName":"settle","parentMessageId":"f3d2ea8a-1579-4cbd-9dfd-4bb8efc5cdf7","timestamp":1798695431570}');
INSERT INTO "run_events" VALUES(1,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_1","delta":"{\"amount\": 50}"}');
INSERT INTO "run_events" VALUES(1,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_1","timestamp":1798695431574}');
INSERT INTO "run_events" VALUES(1,7,'CUSTOM','{"type":"CUSTOM","name":"perdure.action","value":{"toolCallId":"call_1","name":"bank","kind":"once","status":"done"},"timestamp":1798695431590}');
INSERT INTO "run_events" VALUES(1,8,'CUSTOM','{"type":"CUSTOM","name":"perdure.action","value":{"toolCallId":"call_1","name":"paid:50","kind":"signal","status":"waiting"},"timestamp":1798695431595}');
INSERT INTO "run_events" VALUES(1,9,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"be782a50-f35f-473a-b517-2352841ab365","toolCallId":"call_1","role":"tool","content":"This call has not finished. It waits for the signal ''paid:50''. These of its actions are done: bank. It goes on by itself, and you will be given its result. Do not make it again.","metadata":{"failed":false,"outcome":"waiting","waitsFor":[{"kind":"signal","name":"paid:50","until":null}]},"timestamp":1798695431595}');
INSERT INTO "run_events" VALUES(1,10,'CUSTOM','{"type":"CUSTOM","name":"perdure.waiting","value":{"id":"d4c515a4-c29d-5dad-bd9c-56d9884f0667","toolCallId":"call_1","tool":"settle","waitsFor":[{"kind":"signal","name":"paid:50","until":null}]},"timestamp":1798695431596}');
INSERT INTO "run_events" VALUES(1,11,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":27,"stop":"end","responseModel":"test"},"timestamp":1798695431596}');
INSERT INTO "run_events" VALUES(1,12,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"signal","runId":"a590ece4-5a2b-426a-91c7-a40c9ea072a5","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"amount":50,"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.441Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.441Z"},"model":"scripted/test","waiting":[{"id":"d4c515a4-c29d-5dad-bd9c-56d9884f0667","toolCallId":"call_1","tool":"settle","waitsFor":[{"kind":"signal","name":"paid:50","until":null}]}],"costUsd":null},"timestamp":1798695431596}');
INSERT INTO "run_events" VALUES(2,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"approver","runId":"83ec8245-d7d7-44c6-83e6-824e10d50aa8","protocolVersion":"1.0","timestamp":1798695431650}');
INSERT INTO "run_events" VALUES(2,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T05:37:11.649Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.649Z"},"timestamp":1798695431650}');
INSERT INTO "run_events" VALUES(2,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798695431654}');
INSERT INTO "run_events" VALUES(2,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_2","toolCallName":"settle","parentMessageId":"a72272c3-6d72-4c55-b51e-c0d073ca115c","timestamp":1798695431659}');
INSERT INTO "run_events" VALUES(2,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_2","delta":"{\"amount\": 250}"}');
INSERT INTO "run_events" VALUES(2,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_2","timestamp":1798695431661}');
INSERT INTO "run_events" VALUES(2,7,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"d3a7139b-0148-4f77-892a-2913657bb738","toolCallId":"call_2","role":"tool","content":"This call has not finished. It waits for a person''s approval of settle (until 2126-12-07T05:37:11.663Z). It goes on by itself, and you will be given its result. Do not make it again.","metadata":{"failed":false,"outcome":"waiting","waitsFor":[{"kind":"approval","name":"settle","until":"2126-12-07T05:37:11.663Z","approvalId":"0b9a58df-24d8-5f02-8d28-2684dba569df"}]},"timestamp":1798695431663}');
INSERT INTO "run_events" VALUES(2,8,'CUSTOM','{"type":"CUSTOM","name":"perdure.waiting","value":{"id":"fe2d20f9-0d42-5275-a68a-26dd783864c1","toolCallId":"call_2","tool":"settle","waitsFor":[{"kind":"approval","name":"settle","until":"2126-12-07T05:37:11.663Z","approvalId":"0b9a58df-24d8-5f02-8d28-2684dba569df"}]},"timestamp":1798695431663}');
INSERT INTO "run_events" VALUES(2,9,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":6,"stop":"end","responseModel":"test"},"timestamp":1798695431663}');
INSERT INTO "run_events" VALUES(2,10,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"approver","runId":"83ec8245-d7d7-44c6-83e6-824e10d50aa8","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"amount":250,"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.649Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.649Z"},"model":"scripted/test","waiting":[{"id":"fe2d20f9-0d42-5275-a68a-26dd783864c1","toolCallId":"call_2","tool":"settle","waitsFor":[{"kind":"approval","name":"settle","until":"2126-12-07T05:37:11.663Z","approvalId":"0b9a58df-24d8-5f02-8d28-2684dba569df"}]}],"costUsd":null},"timestamp":1798695431663}');
INSERT INTO "run_events" VALUES(3,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"doubt","runId":"77d6a104-7fc2-416b-a3ce-ba93f8267d8a","protocolVersion":"1.0","timestamp":1798695431704}');
INSERT INTO "run_events" VALUES(3,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T05:37:11.704Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.704Z"},"timestamp":1798695431704}');
INSERT INTO "run_events" VALUES(3,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798695431705}');
INSERT INTO "run_events" VALUES(3,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_3","toolCallName":"wire","parentMessageId":"264f18c3-0bd7-4c0f-9305-f29f3ecc280d","timestamp":1798695431708}');
INSERT INTO "run_events" VALUES(3,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_3","delta":"{\"to\": \"Eve\"}"}');
INSERT INTO "run_events" VALUES(3,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_3","timestamp":1798695431709}');
INSERT INTO "run_events" VALUES(3,7,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"b250af33-18b3-46a3-96de-9d91c3622022","toolCallId":"call_3","role":"tool","content":"The line broke. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","metadata":{"failed":true,"outcome":"unknown","durationMs":13},"timestamp":1798695431722}');
INSERT INTO "run_events" VALUES(3,8,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":3,"stop":"end","responseModel":"test"},"timestamp":1798695431722}');
INSERT INTO "run_events" VALUES(3,9,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798695431728}');
INSERT INTO "run_events" VALUES(3,10,'TEXT_MESSAGE_START','{"type":"TEXT_MESSAGE_START","messageId":"5c670e03-a3f9-4595-b465-dc2db71a3073","role":"assistant","timestamp":1798695431732}');
INSERT INTO "run_events" VALUES(3,11,'TEXT_MESSAGE_CONTENT','{"type":"TEXT_MESSAGE_CONTENT","messageId":"5c670e03-a3f9-4595-b465-dc2db71a3073","delta":"I cannot tell."}');
INSERT INTO "run_events" VALUES(3,12,'TEXT_MESSAGE_END','{"type":"TEXT_MESSAGE_END","messageId":"5c670e03-a3f9-4595-b465-dc2db71a3073","timestamp":1798695431733}');
INSERT INTO "run_events" VALUES(3,13,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":4,"stop":"end","responseModel":"test"},"timestamp":1798695431733}');
INSERT INTO "run_events" VALUES(3,14,'MESSAGES_SNAPSHOT','{"type":"MESSAGES_SNAPSHOT","head":4,"extra":[],"timestamp":1798695431734}');
INSERT INTO "run_events" VALUES(3,15,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"doubt","runId":"77d6a104-7fc2-416b-a3ce-ba93f8267d8a","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.704Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.704Z"},"model":"scripted/test","costUsd":null},"timestamp":1798695431734}');
INSERT INTO "run_events" VALUES(4,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"finished","runId":"finished","protocolVersion":"1.0","timestamp":1798695431806}');
INSERT INTO "run_events" VALUES(4,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T05:37:11.806Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.806Z"},"timestamp":1798695431806}');
INSERT INTO "run_events" VALUES(4,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798695431824}');
INSERT INTO "run_events" VALUES(4,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_4","toolCallName":"pay","parentMessageId":"64b621da-1617-4f2c-9e6a-cd6cb7b892c8","timestamp":1798695431827}');
INSERT INTO "run_events" VALUES(4,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_4","delta":"{\"to\": \"Bob\"}"}');
INSERT INTO "run_events" VALUES(4,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_4","timestamp":1798695431827}');
INSERT INTO "run_events" VALUES(4,7,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"3c438af7-2805-4eb3-9768-f71bc90be557","toolCallId":"call_4","role":"tool","content":"Paid Bob.","metadata":{"failed":false,"durationMs":17},"timestamp":1798695431846}');
INSERT INTO "run_events" VALUES(4,8,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":3,"stop":"end","responseModel":"test"},"timestamp":1798695431846}');
INSERT INTO "run_events" VALUES(4,9,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798695431849}');
INSERT INTO "run_events" VALUES(4,10,'TEXT_MESSAGE_START','{"type":"TEXT_MESSAGE_START","messageId":"794e1187-f982-4738-aa0f-21b0961b3a0d","role":"assistant","timestamp":1798695431854}');
INSERT INTO "run_events" VALUES(4,11,'TEXT_MESSAGE_CONTENT','{"type":"TEXT_MESSAGE_CONTENT","messageId":"794e1187-f982-4738-aa0f-21b0961b3a0d","delta":"Bob is paid."}');
INSERT INTO "run_events" VALUES(4,12,'TEXT_MESSAGE_END','{"type":"TEXT_MESSAGE_END","messageId":"794e1187-f982-4738-aa0f-21b0961b3a0d","timestamp":1798695431854}');
INSERT INTO "run_events" VALUES(4,13,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":2,"stop":"end","responseModel":"test"},"timestamp":1798695431856}');
INSERT INTO "run_events" VALUES(4,14,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"finished","runId":"finished","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.806Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.806Z"},"model":"scripted/test","costUsd":null},"timestamp":1798695431856}');
INSERT INTO "run_events" VALUES(5,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"waiting","runId":"waiting","protocolVersion":"1.0","timestamp":1798695431870}');
INSERT INTO "run_events" VALUES(5,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T05:37:11.870Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.870Z"},"timestamp":1798695431870}');
INSERT INTO "run_events" VALUES(5,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798695431878}');
INSERT INTO "run_events" VALUES(5,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_5","toolCallName":"refund","parentMessageId":"e057ce60-498f-4817-9b7e-88a973dc58e3","timestamp":1798695431883}');
INSERT INTO "run_events" VALUES(5,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_5","delta":"{\"to\": \"Cy\"}"}');
INSERT INTO "run_events" VALUES(5,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_5","timestamp":1798695431884}');
INSERT INTO "run_events" VALUES(5,7,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":6,"stop":"end","responseModel":"test"},"timestamp":1798695431885}');
INSERT INTO "run_events" VALUES(5,8,'MESSAGES_SNAPSHOT','{"type":"MESSAGES_SNAPSHOT","head":2,"extra":[],"timestamp":1798695431885}');
INSERT INTO "run_events" VALUES(5,9,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"waiting","runId":"waiting","outcome":{"type":"interrupt","interrupts":[{"id":"80a2c72b-7ad7-5184-8b0f-4f77bdf49600","reason":"tool_call","message":"Allow refund?","toolCallId":"call_5","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-07T05:37:11.885Z","metadata":{"tool":"refund","arguments":{"to":"Cy"},"parameters":{"additionalProperties":false,"properties":{"to":{"type":"string"}},"required":["to"],"type":"object"},"requester":"ann"}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.870Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.870Z"},"model":"scripted/test","costUsd":null},"timestamp":1798695431885}');
INSERT INTO "run_events" VALUES(6,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"flying","runId":"flying","protocolVersion":"1.0","timestamp":1798695431905}');
INSERT INTO "run_events" VALUES(6,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-31T05:37:11.905Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.905Z"},"timestamp":1798695431905}');
INSERT INTO "run_events" VALUES(6,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798695431911}');
INSERT INTO "run_events" VALUES(6,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_6","toolCallName":"pay","parentMessageId":"bb7f8175-8064-43fe-a361-5c184f0d685a","timestamp":1798695431916}');
INSERT INTO "run_events" VALUES(6,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_6","delta":"{\"to\": \"Di\"}"}');
INSERT INTO "run_events" VALUES(6,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_6","timestamp":1798695431917}');
INSERT INTO "run_events" VALUES(6,7,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"6f1b5922-d010-4ee4-9f66-816d3f58925f","toolCallId":"call_6","role":"tool","content":"Paid Di.","metadata":{"failed":false,"durationMs":13},"timestamp":1798695431930}');
INSERT INTO "run_events" VALUES(6,8,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"model":"scripted/test","modelMs":6,"stop":"end","responseModel":"test"},"timestamp":1798695431930}');
INSERT INTO "run_events" VALUES(6,9,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798695431931}');
INSERT INTO "run_events" VALUES(6,10,'TEXT_MESSAGE_START','{"type":"TEXT_MESSAGE_START","messageId":"0b986bd3-fb21-4f80-8d80-17f5f227ba86","role":"assistant","timestamp":1798695431934}');
INSERT INTO "run_events" VALUES(6,11,'TEXT_MESSAGE_CONTENT','{"type":"TEXT_MESSAGE_CONTENT","messageId":"0b986bd3-fb21-4f80-8d80-17f5f227ba86","delta":"Di is"}');
CREATE TABLE run_labels (
	label TEXT NOT NULL, 
	of_key INTEGER NOT NULL, 
	PRIMARY KEY (label, of_key), 
	FOREIGN KEY(of_key) REFERENCES runs ("key") ON DELETE CASCADE
);
INSERT INTO "run_labels" VALUES('d7b4903dbf25140d',1);
INSERT INTO "run_labels" VALUES('29bd063e4d05759f',2);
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
	created_at BIGINT NOT NULL, 
	ended_at BIGINT, thread_owner TEXT, yielding BOOLEAN, priority INTEGER, awaits TEXT, blocked BOOLEAN DEFAULT 0 NOT NULL, roles TEXT, continues INTEGER, 
	FOREIGN KEY(thread_key) REFERENCES threads ("key") ON DELETE CASCADE
);
INSERT INTO "runs" VALUES(1,'acme','a590ece4-5a2b-426a-91c7-a40c9ea072a5','bob',1,1,'support','2a55cb063a3a3fe8',NULL,'waiting',0,0,'33e209cd-c073-4e76-9204-411f0a87f365',0,0,0,0,0,'{"metadata":{"amount":50}}',NULL,1,'{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.441Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.441Z"},"model":"scripted/test","waiting":[{"id":"d4c515a4-c29d-5dad-bd9c-56d9884f0667","toolCallId":"call_1","tool":"settle","waitsFor":[{"kind":"signal","name":"paid:50","until":null}]}]}}',1798695431423,1798695431596,'bob',NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "runs" VALUES(2,'acme','83ec8245-d7d7-44c6-83e6-824e10d50aa8','bob',1,2,'support','2a55cb063a3a3fe8',NULL,'waiting',0,0,'33e209cd-c073-4e76-9204-411f0a87f365',0,0,0,0,0,'{"metadata":{"amount":250}}',NULL,1,'{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.649Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.649Z"},"model":"scripted/test","waiting":[{"id":"fe2d20f9-0d42-5275-a68a-26dd783864c1","toolCallId":"call_2","tool":"settle","waitsFor":[{"kind":"approval","name":"settle","until":"2126-12-07T05:37:11.663Z","approvalId":"0b9a58df-24d8-5f02-8d28-2684dba569df"}]}]}}',1798695431645,1798695431664,'bob',NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "runs" VALUES(3,'acme','77d6a104-7fc2-416b-a3ce-ba93f8267d8a','bob',1,3,'support','2a55cb063a3a3fe8',NULL,'completed',0,0,'33e209cd-c073-4e76-9204-411f0a87f365',0,0,0,0,0,'{}',NULL,1,'{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.704Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.704Z"},"model":"scripted/test"}}',1798695431699,1798695431734,'bob',NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "runs" VALUES(4,'default','finished','ann',1,4,'assistant','3d7c938d0c7b96c3',NULL,'completed',0,0,'33e209cd-c073-4e76-9204-411f0a87f365',0,0,0,0,0,'{}',NULL,1,'{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.806Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.806Z"},"model":"scripted/test"}}',1798695431803,1798695431856,'ann',NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "runs" VALUES(5,'default','waiting','ann',1,5,'assistant','3d7c938d0c7b96c3',NULL,'interrupted',0,0,'33e209cd-c073-4e76-9204-411f0a87f365',0,0,0,0,0,'{}',NULL,1,'{"result":null,"error":null,"interrupts":[{"id":"80a2c72b-7ad7-5184-8b0f-4f77bdf49600","reason":"tool_call","message":"Allow refund?","toolCallId":"call_5","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-07T05:37:11.885Z","metadata":{"tool":"refund","arguments":{"to":"Cy"},"parameters":{"additionalProperties":false,"properties":{"to":{"type":"string"}},"required":["to"],"type":"object"},"requester":"ann"}}],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-31T05:37:11.870Z","currentDateUtc":"2026-12-31","runStartedAtUtc":"2026-12-31T05:37:11.870Z"},"model":"scripted/test"}}',1798695431867,1798695431885,'ann',NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "runs" VALUES(6,'default','flying','ann',1,6,'assistant','3d7c938d0c7b96c3',NULL,'running',0,0,'33e209cd-c073-4e76-9204-411f0a87f365',0,0,0,0,0,'{}',NULL,1,NULL,1798695431902,NULL,'ann',NULL,NULL,NULL,0,NULL,NULL);
INSERT INTO "runs" VALUES(7,'default','queued','ann',1,6,'assistant','3d7c938d0c7b96c3',NULL,'queued',1,0,NULL,0,0,0,0,0,'{}','[{"id":"aad46c63-f76c-4ca5-9fd7-a4471c71f38c","role":"user","content":"And then?"}]',NULL,NULL,1798695431949,NULL,'ann',NULL,NULL,NULL,0,NULL,NULL);
CREATE TABLE sealed_values (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	name TEXT NOT NULL, 
	key_id TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	expires_at BIGINT
);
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
INSERT INTO "secrets" VALUES(1,'default','ann','BANK',1,'286dafcc9ad3556f','wHnZx6fjqSkXypFY4TbOHeYytEi2MyOntn14cplYxaJ94Ezg33U=',1798695429217);
CREATE TABLE sign_ins (
	owner TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	admin BOOLEAN NOT NULL, roles TEXT, 
	PRIMARY KEY (owner, tenant)
);
CREATE TABLE signals (
	tenant TEXT NOT NULL, 
	name TEXT NOT NULL, 
	payload TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	PRIMARY KEY (tenant, name)
);
INSERT INTO "signals" VALUES('acme','paid:250','"early"',1798695431693,2798695431693);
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
CREATE TABLE suspensions (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	suspended_by TEXT NOT NULL, 
	created_at BIGINT NOT NULL
);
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
INSERT INTO "tasks" VALUES(1,'default','f0d9de33-9f78-41e4-9a7b-2599500f7f96','ann','assistant','File it','','[]',NULL,0,NULL,'ready',0,0,1798695429329,NULL,NULL,NULL,NULL,NULL,1798695429329,1798695429329);
CREATE TABLE thread_grants (
	thread_key INTEGER NOT NULL, 
	person TEXT NOT NULL, 
	level TEXT NOT NULL, 
	PRIMARY KEY (thread_key, person), 
	FOREIGN KEY(thread_key) REFERENCES threads ("key") ON DELETE CASCADE
);
CREATE TABLE thread_labels (
	label TEXT NOT NULL, 
	of_key INTEGER NOT NULL, 
	PRIMARY KEY (label, of_key), 
	FOREIGN KEY(of_key) REFERENCES threads ("key") ON DELETE CASCADE
);
INSERT INTO "thread_labels" VALUES('d7b4903dbf25140d',1);
INSERT INTO "thread_labels" VALUES('29bd063e4d05759f',2);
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
	updated_at BIGINT NOT NULL, pinned_file TEXT, metadata TEXT, 
	FOREIGN KEY(parent) REFERENCES threads ("key") ON DELETE CASCADE
);
INSERT INTO "threads" VALUES(1,'acme','signal','bob','support','Settle',NULL,NULL,NULL,3,3,NULL,'{"prompt":"36cd0711ee85ec37","has_waited":true,"watch_for_repeats":true}',NULL,1798695431420,1798695431441,NULL,'{"amount":50}');
INSERT INTO "threads" VALUES(2,'acme','approver','bob','support','Settle',NULL,NULL,NULL,3,3,NULL,'{"prompt":"36cd0711ee85ec37","has_waited":true,"watch_for_repeats":true}',NULL,1798695431645,1798695431650,NULL,'{"amount":250}');
INSERT INTO "threads" VALUES(3,'acme','doubt','bob','support','Wire Eve',NULL,NULL,NULL,4,4,NULL,'{"prompt":"36cd0711ee85ec37","watch_for_repeats":true}',NULL,1798695431699,1798695431704,NULL,NULL);
INSERT INTO "threads" VALUES(4,'default','finished','ann','assistant','Pay Bob',NULL,NULL,NULL,4,4,NULL,'{"prompt":"c612beb945f3bf66"}',NULL,1798695431802,1798695431806,NULL,NULL);
INSERT INTO "threads" VALUES(5,'default','waiting','ann','assistant','Refund Cy',NULL,NULL,NULL,2,2,NULL,'{"prompt":"c612beb945f3bf66"}','{"turn":5,"calls":[],"private":{},"options":{}}',1798695431867,1798695431870,NULL,NULL);
INSERT INTO "threads" VALUES(6,'default','flying','ann','assistant','Pay Di',NULL,NULL,NULL,3,3,NULL,'{"prompt":"c612beb945f3bf66"}',NULL,1798695431901,1798695431905,NULL,NULL);
CREATE TABLE waits (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id TEXT NOT NULL, 
	thread_key INTEGER NOT NULL, 
	top INTEGER NOT NULL, 
	tenant TEXT NOT NULL, 
	run_key INTEGER NOT NULL, 
	message_id TEXT NOT NULL, 
	call_id TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	arguments TEXT NOT NULL, 
	fingerprints TEXT NOT NULL, 
	intent TEXT, 
	awaits TEXT NOT NULL, 
	status TEXT NOT NULL, 
	news TEXT, 
	failures INTEGER NOT NULL, 
	due_at BIGINT, 
	created_at BIGINT NOT NULL, 
	UNIQUE (id), 
	FOREIGN KEY(thread_key) REFERENCES threads ("key") ON DELETE CASCADE
);
INSERT INTO "waits" VALUES(1,'d4c515a4-c29d-5dad-bd9c-56d9884f0667',1,1,'acme',1,'f3d2ea8a-1579-4cbd-9dfd-4bb8efc5cdf7','call_1','settle','{"amount": 50}','["3cd5dc7e757a50ce"]','{"effect":"durable","id":"d4c515a4-c29d-5dad-bd9c-56d9884f0667","tool":"settle","repeats":null,"fingerprints":["3cd5dc7e757a50ce"],"cut":[],"ran_seconds":0.012034471000333724,"done":["bank"],"done_count":1,"wrote":true}','[{"kind":"signal","name":"paid:50","until":null,"since":1798695431593}]','waiting','This call has not finished. It waits for the signal ''paid:50''. These of its actions are done: bank. It goes on by itself, and you will be given its result. Do not make it again.',0,NULL,1798695431599);
INSERT INTO "waits" VALUES(2,'fe2d20f9-0d42-5275-a68a-26dd783864c1',2,2,'acme',2,'a72272c3-6d72-4c55-b51e-c0d073ca115c','call_2','settle','{"amount": 250}','["9720c40d0dc8f1c1"]',NULL,'[{"kind":"approval","name":"settle","until":4952295431663,"question":"0b9a58df-24d8-5f02-8d28-2684dba569df"}]','waiting','This call has not finished. It waits for a person''s approval of settle (until 2126-12-07T05:37:11.663Z). It goes on by itself, and you will be given its result. Do not make it again.',0,4952295431663,1798695431667);
CREATE TABLE webhook_deliveries (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id TEXT NOT NULL, 
	event_id TEXT NOT NULL, 
	endpoint TEXT NOT NULL, 
	host TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	owner TEXT, 
	type TEXT NOT NULL, 
	body TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	error TEXT, 
	due_at BIGINT, 
	tried_until BIGINT NOT NULL, 
	created_at BIGINT NOT NULL, 
	UNIQUE (id)
);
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
CREATE UNIQUE INDEX messages_by_id ON messages (thread_key, id, digest);
CREATE UNIQUE INDEX runs_by_id ON runs (tenant, id);
CREATE INDEX runs_by_owner ON runs (tenant, owner, "key");
CREATE INDEX runs_by_thread ON runs (thread_key, "key");
CREATE UNIQUE INDEX runs_one_per_thread ON runs (thread_key) WHERE status = 'running';
CREATE INDEX secret_agents_by_agent ON secret_agents (agent);
CREATE INDEX task_waits_by_target ON task_waits (for_key);
CREATE INDEX thread_grants_by_person ON thread_grants (person);
CREATE INDEX runs_by_thread_owner ON runs (tenant, thread_owner, "key");
CREATE INDEX runs_by_tenant ON runs (tenant, "key");
CREATE INDEX threads_by_root ON threads (root) WHERE root IS NOT NULL;
CREATE UNIQUE INDEX earlier_calls_by_thread ON earlier_calls (thread_key, id);
CREATE INDEX earlier_calls_by_id ON earlier_calls (id);
CREATE INDEX earlier_calls_unsettled ON earlier_calls ("key") WHERE status = 'unknown' AND effect = 'write';
CREATE UNIQUE INDEX suspensions_by_owner ON suspensions (owner, tenant);
CREATE INDEX api_keys_by_owner ON api_keys (owner, tenant);
CREATE INDEX runs_active ON runs (thread_key, inbox) WHERE status IN ('queued', 'running');
CREATE INDEX runs_by_parent ON runs (parent) WHERE parent IS NOT NULL;
CREATE INDEX runs_queued ON runs (tenant, "key") WHERE status = 'queued';
CREATE INDEX runs_queued_by_owner ON runs (tenant, owner, "key") WHERE status = 'queued';
CREATE INDEX runs_in_line ON runs (thread_key, background, "key") WHERE status = 'queued';
CREATE INDEX runs_blocked ON runs (thread_key) WHERE status = 'queued' AND blocked;
CREATE INDEX runs_reserved ON runs (executor, blocked) WHERE status = 'queued' AND executor IS NOT NULL;
CREATE INDEX runs_unqueued ON runs (tenant, "key") WHERE status = 'queued' AND executor IS NULL AND NOT enqueued AND NOT blocked AND awaits IS NULL;
CREATE INDEX runs_by_priority ON runs (priority) WHERE status = 'queued' AND priority IS NOT NULL;
CREATE INDEX runs_by_tenant_priority ON runs (tenant, priority) WHERE status = 'queued' AND priority IS NOT NULL;
CREATE INDEX runs_with_a_place ON runs (tenant) WHERE status = 'running' AND background AND awaits IS NULL;
CREATE INDEX runs_awaiting ON runs (awaits, "key") WHERE status IN ('queued', 'running') AND awaits IS NOT NULL;
CREATE INDEX runs_by_status ON runs (tenant, status, "key");
CREATE INDEX runs_by_agent ON runs (tenant, agent, "key");
CREATE INDEX threads_by_agent ON threads (tenant, agent, updated_at);
CREATE INDEX audit_log_by_actor ON audit_log (tenant, actor, "key");
CREATE INDEX audit_log_by_action ON audit_log (tenant, action, "key");
CREATE INDEX audit_log_by_target ON audit_log (target);
CREATE INDEX interrupts_by_requester ON interrupts (requester, "key") WHERE status = 'open';
CREATE INDEX runs_by_continued ON runs (continues) WHERE continues IS NOT NULL;
CREATE INDEX interrupts_by_tenant ON interrupts (tenant, "key") WHERE status = 'open';
CREATE INDEX interrupts_by_wait ON interrupts (wait) WHERE wait IS NOT NULL;
CREATE INDEX interrupts_by_approvers ON interrupts (tenant, approvers, "key") WHERE status = 'open' AND approvers IS NOT NULL;
CREATE INDEX actions_awaiting_signal ON actions (name) WHERE kind = 'signal' AND status = 'waiting';
CREATE INDEX waits_by_thread ON waits (thread_key);
CREATE INDEX waits_by_top ON waits (top);
CREATE INDEX waits_by_run ON waits (run_key);
CREATE INDEX waits_by_tenant ON waits (tenant, "key");
CREATE INDEX waits_due ON waits (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX signals_by_expiry ON signals (expires_at);
CREATE UNIQUE INDEX sealed_values_by_name ON sealed_values (tenant, owner, name, agent);
CREATE INDEX ledger_by_tenant ON ledger (tenant, created_at);
CREATE INDEX ledger_by_owner ON ledger (tenant, owner, created_at);
CREATE INDEX ledger_running ON ledger (executor) WHERE status = 'running';
CREATE INDEX run_labels_by_key ON run_labels (of_key);
CREATE INDEX thread_labels_by_key ON thread_labels (of_key);
CREATE UNIQUE INDEX feedback_by_message ON feedback (thread_key, message_id, owner);
CREATE INDEX feedback_by_owner ON feedback (tenant, owner, "key");
CREATE INDEX feedback_by_agent ON feedback (tenant, agent, "key");
CREATE INDEX feedback_by_tenant ON feedback (tenant, "key");
CREATE INDEX context_files_by_content ON context_files (tenant, agent, path, fingerprint, folder);
CREATE UNIQUE INDEX knowledge_shelves_by_place ON knowledge_shelves (tenant, agent, name);
CREATE UNIQUE INDEX knowledge_documents_by_content ON knowledge_documents (shelf_key, content_id);
CREATE INDEX knowledge_documents_pending ON knowledge_documents (shelf_key, "key") WHERE status = 'pending';
CREATE INDEX knowledge_documents_by_revision ON knowledge_documents (shelf_key, revision);
CREATE INDEX knowledge_passages_by_digest ON knowledge_passages (digest);
CREATE UNIQUE INDEX knowledge_embeddings_by_document ON knowledge_embeddings (document_key, model);
CREATE UNIQUE INDEX erasures_by_owner ON erasures (tenant, owner);
CREATE INDEX webhook_deliveries_by_tenant ON webhook_deliveries (tenant, "key");
CREATE INDEX webhook_deliveries_due ON webhook_deliveries (endpoint, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX interrupts_expiring ON interrupts (expires_at) WHERE status = 'open' AND NOT expired;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('audit_log',15);
INSERT INTO "sqlite_sequence" VALUES('secrets',1);
INSERT INTO "sqlite_sequence" VALUES('stored_agents',1);
INSERT INTO "sqlite_sequence" VALUES('memories',1);
INSERT INTO "sqlite_sequence" VALUES('tasks',1);
INSERT INTO "sqlite_sequence" VALUES('automations',1);
INSERT INTO "sqlite_sequence" VALUES('context_files',1);
INSERT INTO "sqlite_sequence" VALUES('knowledge_shelves',1);
INSERT INTO "sqlite_sequence" VALUES('knowledge_documents',1);
INSERT INTO "sqlite_sequence" VALUES('threads',7);
INSERT INTO "sqlite_sequence" VALUES('runs',7);
INSERT INTO "sqlite_sequence" VALUES('waits',2);
INSERT INTO "sqlite_sequence" VALUES('feedback',1);
COMMIT;
