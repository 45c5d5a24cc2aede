-- Test keys: pdk_96dd6b76_4dd53827c616ec6734664bd236fa1b069a117294c2f83d86,pdk_38afc928_4620e1edbc254fb31ef9bb27b879a6ceebbc9c25a4352816,pdk_437243ee_f51e04acb72cd347c85c690a667a1e9e5b057e5fe897a654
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
INSERT INTO "api_keys" VALUES('pdk_96dd6b76','96d6ff30091a4786c5f32ef785067f551d40489912f39f718e38fc0b7b6673dd','default','ann',0,1798558685241);
INSERT INTO "api_keys" VALUES('pdk_38afc928','82ee6f87d98f1ca15f74d792de13a3af0eb90c6aba0c5140c11ebc52e0783437','default','bob',0,1798558687761);
INSERT INTO "api_keys" VALUES('pdk_437243ee','54145c034390a5c30b909650c72ff1a258ee6d3cae17ac62a5ebd7eb1ec71f4f','default','root',1,1798558689270);
CREATE TABLE audit_log (
	"key" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tenant TEXT NOT NULL, 
	actor TEXT NOT NULL, 
	action TEXT NOT NULL, 
	target TEXT NOT NULL, 
	details TEXT NOT NULL, 
	created_at BIGINT NOT NULL
);
INSERT INTO "audit_log" VALUES(1,'default','(operator)','key.create','pdk_96dd6b76','{"user":"ann","admin":false}',1798558685243);
INSERT INTO "audit_log" VALUES(2,'default','(operator)','key.create','pdk_38afc928','{"user":"bob","admin":false}',1798558687762);
INSERT INTO "audit_log" VALUES(3,'default','(operator)','key.create','pdk_437243ee','{"user":"root","admin":true}',1798558689272);
INSERT INTO "audit_log" VALUES(4,'default','ann','run.start','doubt','{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"doubt"}',1798558689729);
INSERT INTO "audit_log" VALUES(5,'default','ann','run.start','30ec7336-98cb-4a97-ac01-e36ce4939f56','{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"delegated"}',1798558690063);
INSERT INTO "audit_log" VALUES(6,'default','ann','run.start','f32ab111-b824-5a38-a6b2-e15a89f181ae','{"agent":"clerk","version":"5f8339553f15cef1","threadId":"9601b61d-9db5-5736-ae9c-9828e3dc3744"}',1798558690204);
INSERT INTO "audit_log" VALUES(7,'default','ann','run.start','99258f1e-5276-460f-800c-f7cfd0be2420','{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"idempotent"}',1798558690372);
INSERT INTO "audit_log" VALUES(8,'default','ann','run.start','read','{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"read"}',1798558690464);
INSERT INTO "audit_log" VALUES(9,'default','ann','run.start','hers','{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"shared"}',1798558690581);
INSERT INTO "audit_log" VALUES(10,'default','ann','thread.share','shared','{"user":"bob","level":"contribute"}',1798558690627);
INSERT INTO "audit_log" VALUES(11,'default','bob','run.start','his','{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"shared"}',1798558690641);
INSERT INTO "audit_log" VALUES(12,'default','ann','run.start','6eb18221-1590-461e-b8b3-f16f425b4f9d','{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"asks-again"}',1798558690751);
INSERT INTO "audit_log" VALUES(13,'default','root','run.start','f8f3486b-51b2-431d-8a72-9c7c45db6552','{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"asks-again"}',1798558690795);
INSERT INTO "audit_log" VALUES(14,'default','root','approval.approve','0b6e60df-4681-59ee-addc-77d2c64d9217','{"agent":"assistant","runId":"f8f3486b-51b2-431d-8a72-9c7c45db6552","question":"Allow refund?"}',1798558690795);
INSERT INTO "audit_log" VALUES(15,'default','ann','run.start','0646d917-5388-46ec-a04a-7015a928093f','{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"flying"}',1798558690852);
INSERT INTO "audit_log" VALUES(16,'default','root','run.start','flying','{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"flying"}',1798558690892);
INSERT INTO "audit_log" VALUES(17,'default','root','approval.approve','e5408deb-b8fb-5ab0-936d-894efbaef37e','{"agent":"assistant","runId":"flying","question":"Allow refund?"}',1798558690892);
INSERT INTO "audit_log" VALUES(18,'default','ann','run.start','719457cd-b503-4651-adf9-7a7dc2739533','{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"delegating"}',1798558690937);
INSERT INTO "audit_log" VALUES(19,'default','ann','run.start','f9789b9d-69bf-50b4-a660-bb9f12561f92','{"agent":"clerk","version":"5f8339553f15cef1","threadId":"ba245b71-d2ec-5d00-9af4-f1e340ee072a"}',1798558690969);
INSERT INTO "audit_log" VALUES(20,'default','root','run.start','delegating','{"agent":"assistant","version":"33f6d35b1ac67ee3","threadId":"delegating"}',1798558691033);
INSERT INTO "audit_log" VALUES(21,'default','root','approval.approve','5a8758be-9d58-5439-ae86-067eff87d160','{"agent":"assistant","runId":"delegating","question":"Allow refund?"}',1798558691038);
INSERT INTO "audit_log" VALUES(22,'default','root','run.start','14c6509b-4403-5ee2-9945-3998eaeced3c','{"agent":"clerk","version":"5f8339553f15cef1","threadId":"ba245b71-d2ec-5d00-9af4-f1e340ee072a"}',1798558691062);
INSERT INTO "audit_log" VALUES(23,'default','root','approval.approve','87cf95d8-118a-5ea5-b158-777388d40600','{"agent":"clerk","runId":"14c6509b-4403-5ee2-9945-3998eaeced3c","question":"Allow refund?"}',1798558691063);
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
CREATE TABLE checkpoints (
	run_key INTEGER NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (run_key), 
	FOREIGN KEY(run_key) REFERENCES runs ("key") ON DELETE CASCADE
);
INSERT INTO "checkpoints" VALUES(1,'{"clock":1798558689734,"turn":1,"step":1,"calls":1,"started":[],"unsure":["wire"],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:09.734Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:09.734Z"},"model":"scripted/test"},"private":{},"version":1}');
INSERT INTO "checkpoints" VALUES(2,'{"clock":1798558690065,"turn":2,"step":1,"calls":1,"started":[],"unsure":[],"usage":{"scripted/test":{"input_tokens":30,"output_tokens":15,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.065Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.065Z"},"model":"scripted/test"},"private":{"relayed":{"f32ab111-b824-5a38-a6b2-e15a89f181ae":14}},"version":1}');
INSERT INTO "checkpoints" VALUES(3,'{"clock":1798558690221,"turn":3,"step":1,"calls":1,"started":[],"unsure":["wire"],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.221Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.221Z"},"model":"scripted/test"},"private":{},"version":1}');
INSERT INTO "checkpoints" VALUES(4,'{"clock":1798558690378,"turn":4,"step":1,"calls":1,"started":[],"unsure":[],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.378Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.378Z"},"model":"scripted/test"},"private":{},"version":1}');
INSERT INTO "checkpoints" VALUES(5,'{"clock":1798558690466,"turn":5,"step":1,"calls":0,"started":["call_5"],"unsure":[],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.466Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.466Z"},"model":"scripted/test"},"private":{},"version":1}');
INSERT INTO "checkpoints" VALUES(7,'{"clock":1798558690649,"turn":7,"step":1,"calls":1,"started":[],"unsure":["wire"],"usage":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.649Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.649Z"},"model":"scripted/test"},"private":{},"version":1}');
INSERT INTO "checkpoints" VALUES(8,'{"clock":1798558690754,"turn":8,"step":0,"calls":0,"started":[],"unsure":[],"usage":{},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.754Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.754Z"}},"private":{},"version":1}');
INSERT INTO "checkpoints" VALUES(9,'{"clock":1798558690799,"turn":8,"step":0,"calls":1,"started":[],"unsure":[],"usage":{},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.799Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.799Z"}},"private":{},"version":1}');
INSERT INTO "checkpoints" VALUES(11,'{"clock":1798558690908,"turn":10,"step":0,"calls":1,"started":[],"unsure":[],"usage":{},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.908Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.908Z"}},"private":{},"version":1}');
INSERT INTO "checkpoints" VALUES(12,'{"clock":1798558690940,"turn":12,"step":1,"calls":0,"started":["call_10"],"unsure":[],"usage":{"scripted/test":{"input_tokens":20,"output_tokens":10,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.940Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.940Z"},"model":"scripted/test"},"private":{"relayed":{"f9789b9d-69bf-50b4-a660-bb9f12561f92":9}},"version":1}');
INSERT INTO "checkpoints" VALUES(13,'{"clock":1798558690977,"turn":13,"step":0,"calls":0,"started":[],"unsure":[],"usage":{},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.977Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.977Z"}},"private":{},"version":1}');
INSERT INTO "checkpoints" VALUES(14,'{"clock":1798558691042,"turn":12,"step":0,"calls":0,"started":["call_10"],"unsure":[],"usage":{},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:11.042Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:11.042Z"}},"private":{"relayed":{"f9789b9d-69bf-50b4-a660-bb9f12561f92":9,"14c6509b-4403-5ee2-9945-3998eaeced3c":3}},"version":1}');
INSERT INTO "checkpoints" VALUES(15,'{"clock":1798558691065,"turn":13,"step":0,"calls":1,"started":[],"unsure":[],"usage":{},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:11.065Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:11.065Z"}},"private":{},"version":1}');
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
INSERT INTO "interrupts" VALUES(1,'0b6e60df-4681-59ee-addc-77d2c64d9217',9,8,8,'33f6d35b1ac67ee3','{"id":"0b6e60df-4681-59ee-addc-77d2c64d9217","reason":"tool_call","message":"Allow refund?","toolCallId":"call_7","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:10.764Z","metadata":{"tool":"refund","arguments":{}}}','resolved','{"approved":true}','root',9,1798558690764,4952158690764);
INSERT INTO "interrupts" VALUES(2,'705b4f68-d35c-50d9-9275-e3d0928f17b1',9,9,8,'33f6d35b1ac67ee3','{"id":"705b4f68-d35c-50d9-9275-e3d0928f17b1","reason":"tool_call","message":"Allow refund?","toolCallId":"call_8","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:10.830Z","metadata":{"tool":"refund","arguments":{}}}','open',NULL,NULL,NULL,1798558690830,4952158690830);
INSERT INTO "interrupts" VALUES(3,'e5408deb-b8fb-5ab0-936d-894efbaef37e',11,10,10,'33f6d35b1ac67ee3','{"id":"e5408deb-b8fb-5ab0-936d-894efbaef37e","reason":"tool_call","message":"Allow refund?","toolCallId":"call_9","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:10.857Z","metadata":{"tool":"refund","arguments":{}}}','resolved','{"approved":true}','root',11,1798558690857,4952158690857);
INSERT INTO "interrupts" VALUES(4,'87cf95d8-118a-5ea5-b158-777388d40600',14,13,13,'5f8339553f15cef1','{"id":"87cf95d8-118a-5ea5-b158-777388d40600","reason":"tool_call","message":"Allow refund?","toolCallId":"call_11","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:10.986Z","metadata":{"tool":"refund","arguments":{}}}','resolved','{"approved":true}','root',15,1798558690986,4952158690986);
INSERT INTO "interrupts" VALUES(5,'5a8758be-9d58-5439-ae86-067eff87d160',13,12,12,'33f6d35b1ac67ee3','{"subagentRunId":"f9789b9d-69bf-50b4-a660-bb9f12561f92","id":"5a8758be-9d58-5439-ae86-067eff87d160","reason":"tool_call","message":"Allow refund?","toolCallId":"ba245b71-call_11","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:10.986Z","metadata":{"tool":"refund","arguments":{},"delegates":["clerk"]}}','resolved','{"approved":true}','root',14,1798558691013,4952158690986);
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
PRAGMA writable_schema=ON;
INSERT INTO sqlite_master(type,name,tbl_name,rootpage,sql)VALUES('table','memory_terms','memory_terms',0,'CREATE VIRTUAL TABLE memory_terms USING fts5(terms, tokenize = porter)');
CREATE TABLE 'memory_terms_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO "memory_terms_config" VALUES('version',4);
CREATE TABLE 'memory_terms_content'(id INTEGER PRIMARY KEY, c0);
CREATE TABLE 'memory_terms_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO "memory_terms_data" VALUES(1,X'');
INSERT INTO "memory_terms_data" VALUES(10,X'00000000000000');
CREATE TABLE 'memory_terms_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
CREATE TABLE 'memory_terms_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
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
INSERT INTO "messages" VALUES(1,1,0,'1f146eb8-d78f-4d54-9d2b-883f501264f5','3c5c8a1fdb206886','bbf163e886cffb67',1,1,'{"id":"1f146eb8-d78f-4d54-9d2b-883f501264f5","role":"user","content":"Hello"}',NULL);
INSERT INTO "messages" VALUES(1,2,1,'0b5f27d4-26df-4986-b9ed-4cd83d755b2b','','bbf163e886cffb67',1,1,'{"id":"0b5f27d4-26df-4986-b9ed-4cd83d755b2b","role":"assistant","content":"","tool_calls":[["call_1","wire","{\"to\": \"Cy\", \"amount\": 5.0}"]]}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(1,3,2,'2e120030-1491-4d3d-baed-207c6ad2a989','','bbf163e886cffb67',1,1,'{"id":"2e120030-1491-4d3d-baed-207c6ad2a989","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","tool_call_id":"call_1","failed":true}',NULL);
INSERT INTO "messages" VALUES(1,4,3,'7a897fce-2de5-40c5-a441-ec7c9ee0ab71','','bbf163e886cffb67',1,1,'{"id":"7a897fce-2de5-40c5-a441-ec7c9ee0ab71","role":"assistant","content":"Unsure."}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(2,1,0,'1f146eb8-d78f-4d54-9d2b-883f501264f5','3c5c8a1fdb206886','bbf163e886cffb67',NULL,1,'{"id":"1f146eb8-d78f-4d54-9d2b-883f501264f5","role":"user","content":"Hello"}',NULL);
INSERT INTO "messages" VALUES(2,2,1,'0b5f27d4-26df-4986-b9ed-4cd83d755b2b','','bbf163e886cffb67',NULL,1,'{"id":"0b5f27d4-26df-4986-b9ed-4cd83d755b2b","role":"assistant","content":"","tool_calls":[["call_1","wire","{\"to\": \"Cy\", \"amount\": 5.0}"]]}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(2,3,2,'2e120030-1491-4d3d-baed-207c6ad2a989','','bbf163e886cffb67',NULL,1,'{"id":"2e120030-1491-4d3d-baed-207c6ad2a989","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","tool_call_id":"call_1","failed":true}',NULL);
INSERT INTO "messages" VALUES(2,4,3,'7a897fce-2de5-40c5-a441-ec7c9ee0ab71','','bbf163e886cffb67',NULL,1,'{"id":"7a897fce-2de5-40c5-a441-ec7c9ee0ab71","role":"assistant","content":"Unsure."}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(3,1,0,'ab37cc09-3f12-4f82-8466-58737de9a26c','3c5c8a1fdb206886','6b6cb76577d9cf88',2,2,'{"id":"ab37cc09-3f12-4f82-8466-58737de9a26c","role":"user","content":"Hello"}',NULL);
INSERT INTO "messages" VALUES(3,2,1,'ecddcb79-c7ef-47f2-90be-114d306e151b','','6b6cb76577d9cf88',2,2,'{"id":"ecddcb79-c7ef-47f2-90be-114d306e151b","role":"assistant","content":"","tool_calls":[["call_2","agent_clerk","{\"input\": \"Wire\"}"]]}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(4,1,0,'551f7ec6-1371-49d2-b694-0617962ecbed','38c7827ac2f2a417','96d3f9eca0182bef',3,3,'{"id":"551f7ec6-1371-49d2-b694-0617962ecbed","role":"user","content":"Wire"}',NULL);
INSERT INTO "messages" VALUES(4,2,1,'dda7a618-ebc0-476f-92c2-5dbbb24bae2b','','96d3f9eca0182bef',3,3,'{"id":"dda7a618-ebc0-476f-92c2-5dbbb24bae2b","role":"assistant","content":"","tool_calls":[["call_3","wire","{\"to\": \"Di\"}"]]}','{"prompt":"e51dbffa944cf976"}');
INSERT INTO "messages" VALUES(4,3,2,'15928482-3a7f-4c05-87bd-b8ac04da14aa','','96d3f9eca0182bef',3,3,'{"id":"15928482-3a7f-4c05-87bd-b8ac04da14aa","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","tool_call_id":"call_3","failed":true}',NULL);
INSERT INTO "messages" VALUES(4,4,3,'429ebd43-e732-40bb-8af5-931132a3f6d7','','96d3f9eca0182bef',3,3,'{"id":"429ebd43-e732-40bb-8af5-931132a3f6d7","role":"assistant","content":"OK"}','{"prompt":"e51dbffa944cf976"}');
INSERT INTO "messages" VALUES(3,3,2,'946966c5-3c62-4322-a4fe-de1015ea8670','','6b6cb76577d9cf88',2,2,'{"id":"946966c5-3c62-4322-a4fe-de1015ea8670","role":"tool","content":"{\"text\":\"OK\",\"status\":\"completed\"}","tool_call_id":"call_2"}',NULL);
INSERT INTO "messages" VALUES(3,4,3,'59f332db-c608-434a-8cd0-e5d3dc811cad','','6b6cb76577d9cf88',2,2,'{"id":"59f332db-c608-434a-8cd0-e5d3dc811cad","role":"assistant","content":"OK"}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(5,1,0,'36949a3e-1ed2-4cea-bca9-9d7fd94bd672','3c5c8a1fdb206886','7547db2d6ee290eb',4,4,'{"id":"36949a3e-1ed2-4cea-bca9-9d7fd94bd672","role":"user","content":"Hello"}',NULL);
INSERT INTO "messages" VALUES(5,2,1,'b6588825-a0ca-411c-9588-378e3fb52674','','7547db2d6ee290eb',4,4,'{"id":"b6588825-a0ca-411c-9588-378e3fb52674","role":"assistant","content":"","tool_calls":[["call_4","reserve","{}"]]}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(5,3,2,'918f55e6-d0f2-4a05-95e8-85bab7116341','','7547db2d6ee290eb',4,4,'{"id":"918f55e6-d0f2-4a05-95e8-85bab7116341","role":"tool","content":"The call timed out after 0.05 seconds.","tool_call_id":"call_4","failed":true}',NULL);
INSERT INTO "messages" VALUES(5,4,3,'c6b81052-4a11-4c7e-9129-c4fa327a560c','','7547db2d6ee290eb',4,4,'{"id":"c6b81052-4a11-4c7e-9129-c4fa327a560c","role":"assistant","content":"OK"}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(6,1,0,'df7f02a2-af48-4468-8a4f-f49259c45d60','3c5c8a1fdb206886','d463f5d76f3d1d6d',5,5,'{"id":"df7f02a2-af48-4468-8a4f-f49259c45d60","role":"user","content":"Hello"}',NULL);
INSERT INTO "messages" VALUES(6,2,1,'b7c58c3c-f6ab-4ee0-8f05-30cb9ac9b0ef','','d463f5d76f3d1d6d',5,5,'{"id":"b7c58c3c-f6ab-4ee0-8f05-30cb9ac9b0ef","role":"assistant","content":"","tool_calls":[["call_5","look","{}"]]}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(6,3,2,'a5e54916-3495-4c8f-b50c-76efdd6980ba','','d463f5d76f3d1d6d',5,5,'{"id":"a5e54916-3495-4c8f-b50c-76efdd6980ba","role":"tool","content":"The call was stopped: the run was cancelled.","tool_call_id":"call_5","failed":true}',NULL);
INSERT INTO "messages" VALUES(7,1,0,'5a08c2ce-00ab-43b7-b9ce-4762182691e0','90d0d3b1a3be71d0','f6984256e7dbfe1d',6,6,'{"id":"5a08c2ce-00ab-43b7-b9ce-4762182691e0","role":"user","content":"Hers"}',NULL);
INSERT INTO "messages" VALUES(7,2,1,'606f837b-553b-40b9-bad6-6c3161c15e14','','f6984256e7dbfe1d',6,6,'{"id":"606f837b-553b-40b9-bad6-6c3161c15e14","role":"assistant","content":"OK"}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(7,3,2,'a317c222-a4f9-4878-8bbf-9912e5f632df','d121ab49b939187f','4f31a22771effdc6',7,7,'{"id":"a317c222-a4f9-4878-8bbf-9912e5f632df","role":"user","content":"His"}',NULL);
INSERT INTO "messages" VALUES(7,4,3,'8b367392-dfda-4f45-a95d-772159eac360','','4f31a22771effdc6',7,7,'{"id":"8b367392-dfda-4f45-a95d-772159eac360","role":"assistant","content":"","tool_calls":[["call_6","wire","{\"to\": \"Eve\"}"]]}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(7,5,4,'b5545883-0269-47ef-8560-3c36f1b5080f','','4f31a22771effdc6',7,7,'{"id":"b5545883-0269-47ef-8560-3c36f1b5080f","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","tool_call_id":"call_6","failed":true}',NULL);
INSERT INTO "messages" VALUES(7,6,5,'844ff613-9f81-4fdb-9e66-6593732ce3fc','','4f31a22771effdc6',7,7,'{"id":"844ff613-9f81-4fdb-9e66-6593732ce3fc","role":"assistant","content":"OK"}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(9,1,0,'66e25feb-7fab-4377-9f3c-5e57291018d6','3c5c8a1fdb206886','4ec098b7d37f38d1',8,8,'{"id":"66e25feb-7fab-4377-9f3c-5e57291018d6","role":"user","content":"Hello"}',NULL);
INSERT INTO "messages" VALUES(9,2,1,'ca87f592-c426-48e4-a8ce-863bad86736f','','4ec098b7d37f38d1',8,8,'{"id":"ca87f592-c426-48e4-a8ce-863bad86736f","role":"assistant","content":"","tool_calls":[["call_7","refund","{}"]]}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(9,3,2,'aee5578a-a559-435f-9e45-2dbe7ee3819e','','4ec098b7d37f38d1',9,8,'{"id":"aee5578a-a559-435f-9e45-2dbe7ee3819e","role":"tool","content":"root refunded","tool_call_id":"call_7"}',NULL);
INSERT INTO "messages" VALUES(9,4,3,'df81cfd9-fa59-4a89-a514-0ad4697a7dab','','4ec098b7d37f38d1',9,8,'{"id":"df81cfd9-fa59-4a89-a514-0ad4697a7dab","role":"assistant","content":"","tool_calls":[["call_8","refund","{}"]]}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(11,1,0,'20bb5ece-5bff-4886-a222-114c0954c946','3c5c8a1fdb206886','ca2a9948fd4f9847',10,10,'{"id":"20bb5ece-5bff-4886-a222-114c0954c946","role":"user","content":"Hello"}',NULL);
INSERT INTO "messages" VALUES(11,2,1,'c4bf19f3-f842-48eb-bc0f-5d3ad1573fb3','','ca2a9948fd4f9847',10,10,'{"id":"c4bf19f3-f842-48eb-bc0f-5d3ad1573fb3","role":"assistant","content":"","tool_calls":[["call_9","refund","{}"]]}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(11,3,2,'139c021c-1c70-4d72-8fe2-15042d36a73b','','ca2a9948fd4f9847',11,10,'{"id":"139c021c-1c70-4d72-8fe2-15042d36a73b","role":"tool","content":"root refunded","tool_call_id":"call_9"}',NULL);
INSERT INTO "messages" VALUES(13,1,0,'a815f901-1daf-4623-a290-dbb09b758c2e','3c5c8a1fdb206886','93ef366c1180da68',12,12,'{"id":"a815f901-1daf-4623-a290-dbb09b758c2e","role":"user","content":"Hello"}',NULL);
INSERT INTO "messages" VALUES(13,2,1,'b16b7305-c36d-4372-ac2c-e83755e53a4f','','93ef366c1180da68',12,12,'{"id":"b16b7305-c36d-4372-ac2c-e83755e53a4f","role":"assistant","content":"","tool_calls":[["call_10","agent_clerk","{\"input\": \"Refund\"}"]]}','{"prompt":"9362a02b8b802a3e"}');
INSERT INTO "messages" VALUES(14,1,0,'b14b9173-dc85-482f-90bc-4d201a0d92b2','e2e4d68955169196','a8e553e42251085d',13,13,'{"id":"b14b9173-dc85-482f-90bc-4d201a0d92b2","role":"user","content":"Refund"}',NULL);
INSERT INTO "messages" VALUES(14,2,1,'958d1788-4e50-4f38-974a-c0f977c769d5','','a8e553e42251085d',13,13,'{"id":"958d1788-4e50-4f38-974a-c0f977c769d5","role":"assistant","content":"","tool_calls":[["call_11","refund","{}"]]}','{"prompt":"e51dbffa944cf976"}');
INSERT INTO "messages" VALUES(14,3,2,'2782ec2d-e1b5-4f3d-a9d1-d47383380688','','a8e553e42251085d',15,13,'{"id":"2782ec2d-e1b5-4f3d-a9d1-d47383380688","role":"tool","content":"root refunded","tool_call_id":"call_11"}',NULL);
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
INSERT INTO "prompts" VALUES(1,'9362a02b8b802a3e','{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO "prompts" VALUES(3,'9362a02b8b802a3e','{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO "prompts" VALUES(4,'e51dbffa944cf976','{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami"]}');
INSERT INTO "prompts" VALUES(5,'9362a02b8b802a3e','{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO "prompts" VALUES(6,'9362a02b8b802a3e','{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO "prompts" VALUES(7,'9362a02b8b802a3e','{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO "prompts" VALUES(9,'9362a02b8b802a3e','{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO "prompts" VALUES(11,'9362a02b8b802a3e','{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO "prompts" VALUES(13,'9362a02b8b802a3e','{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami","agent_clerk"]}');
INSERT INTO "prompts" VALUES(14,'e51dbffa944cf976','{"system":[],"quoted":[],"tools":["wire","reserve","look","refund","whoami"]}');
CREATE TABLE replicas (
	id TEXT NOT NULL, 
	seen_at BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "replicas" VALUES('5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',1798558682000);
CREATE TABLE run_events (
	run_key INTEGER NOT NULL, 
	seq INTEGER NOT NULL, 
	type TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (run_key, seq)
);
INSERT INTO "run_events" VALUES(1,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"doubt","runId":"doubt","protocolVersion":"1.0","timestamp":1798558689734}');
INSERT INTO "run_events" VALUES(1,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:09.734Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:09.734Z"},"timestamp":1798558689734}');
INSERT INTO "run_events" VALUES(1,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558689905}');
INSERT INTO "run_events" VALUES(1,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_1","toolCallName":"wire","parentMessageId":"0b5f27d4-26df-4986-b9ed-4cd83d755b2b","timestamp":1798558689914}');
INSERT INTO "run_events" VALUES(1,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_1","delta":"{\"to\": \"Cy\", \"amount\": 5.0}"}');
INSERT INTO "run_events" VALUES(1,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_1","timestamp":1798558689914}');
INSERT INTO "run_events" VALUES(1,7,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"2e120030-1491-4d3d-baed-207c6ad2a989","toolCallId":"call_1","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","metadata":{"failed":true,"durationMs":72},"timestamp":1798558689987}');
INSERT INTO "run_events" VALUES(1,8,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":9,"stop":"end"},"timestamp":1798558689987}');
INSERT INTO "run_events" VALUES(1,9,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798558689993}');
INSERT INTO "run_events" VALUES(1,10,'TEXT_MESSAGE_START','{"type":"TEXT_MESSAGE_START","messageId":"7a897fce-2de5-40c5-a441-ec7c9ee0ab71","role":"assistant","timestamp":1798558689997}');
INSERT INTO "run_events" VALUES(1,11,'TEXT_MESSAGE_CONTENT','{"type":"TEXT_MESSAGE_CONTENT","messageId":"7a897fce-2de5-40c5-a441-ec7c9ee0ab71","delta":"Unsure."}');
INSERT INTO "run_events" VALUES(1,12,'TEXT_MESSAGE_END','{"type":"TEXT_MESSAGE_END","messageId":"7a897fce-2de5-40c5-a441-ec7c9ee0ab71","timestamp":1798558689997}');
INSERT INTO "run_events" VALUES(1,13,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":3,"stop":"end"},"timestamp":1798558689997}');
INSERT INTO "run_events" VALUES(1,14,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"doubt","runId":"doubt","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:09.734Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:09.734Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558689998}');
INSERT INTO "run_events" VALUES(2,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"delegated","runId":"30ec7336-98cb-4a97-ac01-e36ce4939f56","protocolVersion":"1.0","timestamp":1798558690065}');
INSERT INTO "run_events" VALUES(2,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:10.065Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.065Z"},"timestamp":1798558690065}');
INSERT INTO "run_events" VALUES(2,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558690065}');
INSERT INTO "run_events" VALUES(2,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_2","toolCallName":"agent_clerk","parentMessageId":"ecddcb79-c7ef-47f2-90be-114d306e151b","timestamp":1798558690070}');
INSERT INTO "run_events" VALUES(2,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_2","delta":"{\"input\": \"Wire\"}"}');
INSERT INTO "run_events" VALUES(2,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_2","timestamp":1798558690070}');
INSERT INTO "run_events" VALUES(3,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"9601b61d-9db5-5736-ae9c-9828e3dc3744","runId":"f32ab111-b824-5a38-a6b2-e15a89f181ae","protocolVersion":"1.0","timestamp":1798558690221}');
INSERT INTO "run_events" VALUES(3,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:10.221Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.221Z"},"timestamp":1798558690221}');
INSERT INTO "run_events" VALUES(3,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558690233}');
INSERT INTO "run_events" VALUES(3,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_3","toolCallName":"wire","parentMessageId":"dda7a618-ebc0-476f-92c2-5dbbb24bae2b","timestamp":1798558690237}');
INSERT INTO "run_events" VALUES(3,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_3","delta":"{\"to\": \"Di\"}"}');
INSERT INTO "run_events" VALUES(3,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_3","timestamp":1798558690237}');
INSERT INTO "run_events" VALUES(2,7,'SUBAGENT_STARTED','{"type":"SUBAGENT_STARTED","subagentRunId":"f32ab111-b824-5a38-a6b2-e15a89f181ae","name":"clerk","parentToolCallId":"call_2","timestamp":1798558690246}');
INSERT INTO "run_events" VALUES(2,8,'STEP_STARTED','{"subagentRunId":"f32ab111-b824-5a38-a6b2-e15a89f181ae","type":"STEP_STARTED","stepName":"step-0","timestamp":1798558690246}');
INSERT INTO "run_events" VALUES(2,9,'TOOL_CALL_START','{"subagentRunId":"f32ab111-b824-5a38-a6b2-e15a89f181ae","type":"TOOL_CALL_START","toolCallId":"9601b61d-call_3","toolCallName":"wire","parentMessageId":"dda7a618-ebc0-476f-92c2-5dbbb24bae2b","timestamp":1798558690246}');
INSERT INTO "run_events" VALUES(2,10,'TOOL_CALL_ARGS','{"subagentRunId":"f32ab111-b824-5a38-a6b2-e15a89f181ae","type":"TOOL_CALL_ARGS","toolCallId":"9601b61d-call_3","delta":"{\"to\": \"Di\"}"}');
INSERT INTO "run_events" VALUES(2,11,'TOOL_CALL_END','{"subagentRunId":"f32ab111-b824-5a38-a6b2-e15a89f181ae","type":"TOOL_CALL_END","toolCallId":"9601b61d-call_3","timestamp":1798558690246}');
INSERT INTO "run_events" VALUES(3,7,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"15928482-3a7f-4c05-87bd-b8ac04da14aa","toolCallId":"call_3","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","metadata":{"failed":true,"durationMs":59},"timestamp":1798558690297}');
INSERT INTO "run_events" VALUES(3,8,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":4,"stop":"end"},"timestamp":1798558690297}');
INSERT INTO "run_events" VALUES(3,9,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798558690303}');
INSERT INTO "run_events" VALUES(2,12,'TOOL_CALL_RESULT','{"subagentRunId":"f32ab111-b824-5a38-a6b2-e15a89f181ae","type":"TOOL_CALL_RESULT","messageId":"15928482-3a7f-4c05-87bd-b8ac04da14aa","toolCallId":"9601b61d-call_3","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","metadata":{"failed":true,"durationMs":59},"timestamp":1798558690304}');
INSERT INTO "run_events" VALUES(2,13,'STEP_FINISHED','{"subagentRunId":"f32ab111-b824-5a38-a6b2-e15a89f181ae","type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":4,"stop":"end"},"timestamp":1798558690304}');
INSERT INTO "run_events" VALUES(3,10,'TEXT_MESSAGE_START','{"type":"TEXT_MESSAGE_START","messageId":"429ebd43-e732-40bb-8af5-931132a3f6d7","role":"assistant","timestamp":1798558690313}');
INSERT INTO "run_events" VALUES(3,11,'TEXT_MESSAGE_CONTENT','{"type":"TEXT_MESSAGE_CONTENT","messageId":"429ebd43-e732-40bb-8af5-931132a3f6d7","delta":"OK"}');
INSERT INTO "run_events" VALUES(3,12,'TEXT_MESSAGE_END','{"type":"TEXT_MESSAGE_END","messageId":"429ebd43-e732-40bb-8af5-931132a3f6d7","timestamp":1798558690313}');
INSERT INTO "run_events" VALUES(3,13,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":10,"stop":"end"},"timestamp":1798558690313}');
INSERT INTO "run_events" VALUES(3,14,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"9601b61d-9db5-5736-ae9c-9828e3dc3744","runId":"f32ab111-b824-5a38-a6b2-e15a89f181ae","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.221Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.221Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558690313}');
INSERT INTO "run_events" VALUES(2,14,'STEP_STARTED','{"subagentRunId":"f32ab111-b824-5a38-a6b2-e15a89f181ae","type":"STEP_STARTED","stepName":"step-1","timestamp":1798558690319}');
INSERT INTO "run_events" VALUES(2,15,'TEXT_MESSAGE_START','{"subagentRunId":"f32ab111-b824-5a38-a6b2-e15a89f181ae","type":"TEXT_MESSAGE_START","messageId":"429ebd43-e732-40bb-8af5-931132a3f6d7","role":"assistant","timestamp":1798558690322}');
INSERT INTO "run_events" VALUES(2,16,'TEXT_MESSAGE_CONTENT','{"subagentRunId":"f32ab111-b824-5a38-a6b2-e15a89f181ae","type":"TEXT_MESSAGE_CONTENT","messageId":"429ebd43-e732-40bb-8af5-931132a3f6d7","delta":"OK"}');
INSERT INTO "run_events" VALUES(2,17,'TEXT_MESSAGE_END','{"subagentRunId":"f32ab111-b824-5a38-a6b2-e15a89f181ae","type":"TEXT_MESSAGE_END","messageId":"429ebd43-e732-40bb-8af5-931132a3f6d7","timestamp":1798558690322}');
INSERT INTO "run_events" VALUES(2,18,'STEP_FINISHED','{"subagentRunId":"f32ab111-b824-5a38-a6b2-e15a89f181ae","type":"STEP_FINISHED","stepName":"step-1","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":10,"stop":"end"},"timestamp":1798558690322}');
INSERT INTO "run_events" VALUES(2,19,'SUBAGENT_FINISHED','{"type":"SUBAGENT_FINISHED","outcome":{"type":"success"},"subagentRunId":"f32ab111-b824-5a38-a6b2-e15a89f181ae","timestamp":1798558690334}');
INSERT INTO "run_events" VALUES(2,20,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"946966c5-3c62-4322-a4fe-de1015ea8670","toolCallId":"call_2","role":"tool","content":"{\"text\":\"OK\",\"status\":\"completed\"}","metadata":{"failed":false,"durationMs":193},"timestamp":1798558690343}');
INSERT INTO "run_events" VALUES(2,21,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":5,"stop":"end"},"timestamp":1798558690343}');
INSERT INTO "run_events" VALUES(2,22,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798558690354}');
INSERT INTO "run_events" VALUES(2,23,'TEXT_MESSAGE_START','{"type":"TEXT_MESSAGE_START","messageId":"59f332db-c608-434a-8cd0-e5d3dc811cad","role":"assistant","timestamp":1798558690355}');
INSERT INTO "run_events" VALUES(2,24,'TEXT_MESSAGE_CONTENT','{"type":"TEXT_MESSAGE_CONTENT","messageId":"59f332db-c608-434a-8cd0-e5d3dc811cad","delta":"OK"}');
INSERT INTO "run_events" VALUES(2,25,'TEXT_MESSAGE_END','{"type":"TEXT_MESSAGE_END","messageId":"59f332db-c608-434a-8cd0-e5d3dc811cad","timestamp":1798558690355}');
INSERT INTO "run_events" VALUES(2,26,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":1,"stop":"end"},"timestamp":1798558690355}');
INSERT INTO "run_events" VALUES(2,27,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"delegated","runId":"30ec7336-98cb-4a97-ac01-e36ce4939f56","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":40,"outputTokens":20,"totalTokens":60,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.065Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.065Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558690356}');
INSERT INTO "run_events" VALUES(4,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"idempotent","runId":"99258f1e-5276-460f-800c-f7cfd0be2420","protocolVersion":"1.0","timestamp":1798558690378}');
INSERT INTO "run_events" VALUES(4,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:10.378Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.378Z"},"timestamp":1798558690378}');
INSERT INTO "run_events" VALUES(4,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558690378}');
INSERT INTO "run_events" VALUES(4,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_4","toolCallName":"reserve","parentMessageId":"b6588825-a0ca-411c-9588-378e3fb52674","timestamp":1798558690381}');
INSERT INTO "run_events" VALUES(4,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_4","delta":"{}"}');
INSERT INTO "run_events" VALUES(4,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_4","timestamp":1798558690381}');
INSERT INTO "run_events" VALUES(4,7,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"918f55e6-d0f2-4a05-95e8-85bab7116341","toolCallId":"call_4","role":"tool","content":"The call timed out after 0.05 seconds.","metadata":{"failed":true,"durationMs":59},"timestamp":1798558690440}');
INSERT INTO "run_events" VALUES(4,8,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":3,"stop":"end"},"timestamp":1798558690440}');
INSERT INTO "run_events" VALUES(4,9,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798558690444}');
INSERT INTO "run_events" VALUES(4,10,'TEXT_MESSAGE_START','{"type":"TEXT_MESSAGE_START","messageId":"c6b81052-4a11-4c7e-9129-c4fa327a560c","role":"assistant","timestamp":1798558690447}');
INSERT INTO "run_events" VALUES(4,11,'TEXT_MESSAGE_CONTENT','{"type":"TEXT_MESSAGE_CONTENT","messageId":"c6b81052-4a11-4c7e-9129-c4fa327a560c","delta":"OK"}');
INSERT INTO "run_events" VALUES(4,12,'TEXT_MESSAGE_END','{"type":"TEXT_MESSAGE_END","messageId":"c6b81052-4a11-4c7e-9129-c4fa327a560c","timestamp":1798558690447}');
INSERT INTO "run_events" VALUES(4,13,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":3,"stop":"end"},"timestamp":1798558690447}');
INSERT INTO "run_events" VALUES(4,14,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"idempotent","runId":"99258f1e-5276-460f-800c-f7cfd0be2420","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.378Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.378Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558690447}');
INSERT INTO "run_events" VALUES(5,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"read","runId":"read","protocolVersion":"1.0","timestamp":1798558690466}');
INSERT INTO "run_events" VALUES(5,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:10.466Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.466Z"},"timestamp":1798558690466}');
INSERT INTO "run_events" VALUES(5,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558690466}');
INSERT INTO "run_events" VALUES(5,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_5","toolCallName":"look","parentMessageId":"b7c58c3c-f6ab-4ee0-8f05-30cb9ac9b0ef","timestamp":1798558690470}');
INSERT INTO "run_events" VALUES(5,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_5","delta":"{}"}');
INSERT INTO "run_events" VALUES(5,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_5","timestamp":1798558690470}');
INSERT INTO "run_events" VALUES(5,7,'ACTIVITY_SNAPSHOT','{"type":"ACTIVITY_SNAPSHOT","messageId":"call_5-progress","activityType":"progress","content":{"message":"Looking","toolCallId":"call_5"},"timestamp":1798558690478}');
INSERT INTO "run_events" VALUES(5,8,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"a5e54916-3495-4c8f-b50c-76efdd6980ba","toolCallId":"call_5","role":"tool","content":"The call was stopped: the run was cancelled.","metadata":{"failed":true},"timestamp":1798558690564}');
INSERT INTO "run_events" VALUES(5,9,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":4,"stop":"end"},"timestamp":1798558690565}');
INSERT INTO "run_events" VALUES(5,10,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"read","runId":"read","outcome":{"type":"cancelled"},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.466Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.466Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558690565}');
INSERT INTO "run_events" VALUES(6,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"shared","runId":"hers","protocolVersion":"1.0","timestamp":1798558690590}');
INSERT INTO "run_events" VALUES(6,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:10.590Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.590Z"},"timestamp":1798558690590}');
INSERT INTO "run_events" VALUES(6,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558690591}');
INSERT INTO "run_events" VALUES(6,4,'TEXT_MESSAGE_START','{"type":"TEXT_MESSAGE_START","messageId":"606f837b-553b-40b9-bad6-6c3161c15e14","role":"assistant","timestamp":1798558690593}');
INSERT INTO "run_events" VALUES(6,5,'TEXT_MESSAGE_CONTENT','{"type":"TEXT_MESSAGE_CONTENT","messageId":"606f837b-553b-40b9-bad6-6c3161c15e14","delta":"OK"}');
INSERT INTO "run_events" VALUES(6,6,'TEXT_MESSAGE_END','{"type":"TEXT_MESSAGE_END","messageId":"606f837b-553b-40b9-bad6-6c3161c15e14","timestamp":1798558690593}');
INSERT INTO "run_events" VALUES(6,7,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":2,"stop":"end"},"timestamp":1798558690593}');
INSERT INTO "run_events" VALUES(6,8,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"shared","runId":"hers","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.590Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.590Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558690593}');
INSERT INTO "run_events" VALUES(7,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"shared","runId":"his","protocolVersion":"1.0","timestamp":1798558690649}');
INSERT INTO "run_events" VALUES(7,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:10.649Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.649Z"},"timestamp":1798558690649}');
INSERT INTO "run_events" VALUES(7,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558690649}');
INSERT INTO "run_events" VALUES(7,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_6","toolCallName":"wire","parentMessageId":"8b367392-dfda-4f45-a95d-772159eac360","timestamp":1798558690662}');
INSERT INTO "run_events" VALUES(7,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_6","delta":"{\"to\": \"Eve\"}"}');
INSERT INTO "run_events" VALUES(7,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_6","timestamp":1798558690662}');
INSERT INTO "run_events" VALUES(7,7,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"b5545883-0269-47ef-8560-3c36f1b5080f","toolCallId":"call_6","role":"tool","content":"The call timed out after 0.05 seconds. Its outcome is unknown: it may or may not have taken effect. Check before trying again.","metadata":{"failed":true,"durationMs":63},"timestamp":1798558690726}');
INSERT INTO "run_events" VALUES(7,8,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":13,"stop":"end"},"timestamp":1798558690726}');
INSERT INTO "run_events" VALUES(7,9,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-1","timestamp":1798558690729}');
INSERT INTO "run_events" VALUES(7,10,'TEXT_MESSAGE_START','{"type":"TEXT_MESSAGE_START","messageId":"844ff613-9f81-4fdb-9e66-6593732ce3fc","role":"assistant","timestamp":1798558690733}');
INSERT INTO "run_events" VALUES(7,11,'TEXT_MESSAGE_CONTENT','{"type":"TEXT_MESSAGE_CONTENT","messageId":"844ff613-9f81-4fdb-9e66-6593732ce3fc","delta":"OK"}');
INSERT INTO "run_events" VALUES(7,12,'TEXT_MESSAGE_END','{"type":"TEXT_MESSAGE_END","messageId":"844ff613-9f81-4fdb-9e66-6593732ce3fc","timestamp":1798558690733}');
INSERT INTO "run_events" VALUES(7,13,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-1","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":4,"stop":"end"},"timestamp":1798558690733}');
INSERT INTO "run_events" VALUES(7,14,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"shared","runId":"his","outcome":{"type":"success"},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.649Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.649Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558690733}');
INSERT INTO "run_events" VALUES(8,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"asks-again","runId":"6eb18221-1590-461e-b8b3-f16f425b4f9d","protocolVersion":"1.0","timestamp":1798558690754}');
INSERT INTO "run_events" VALUES(8,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:10.754Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.754Z"},"timestamp":1798558690754}');
INSERT INTO "run_events" VALUES(8,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558690754}');
INSERT INTO "run_events" VALUES(8,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_7","toolCallName":"refund","parentMessageId":"ca87f592-c426-48e4-a8ce-863bad86736f","timestamp":1798558690763}');
INSERT INTO "run_events" VALUES(8,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_7","delta":"{}"}');
INSERT INTO "run_events" VALUES(8,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_7","timestamp":1798558690763}');
INSERT INTO "run_events" VALUES(8,7,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":9,"stop":"end"},"timestamp":1798558690764}');
INSERT INTO "run_events" VALUES(8,8,'MESSAGES_SNAPSHOT','{"type":"MESSAGES_SNAPSHOT","head":2,"extra":[],"timestamp":1798558690764}');
INSERT INTO "run_events" VALUES(8,9,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"asks-again","runId":"6eb18221-1590-461e-b8b3-f16f425b4f9d","outcome":{"type":"interrupt","interrupts":[{"id":"0b6e60df-4681-59ee-addc-77d2c64d9217","reason":"tool_call","message":"Allow refund?","toolCallId":"call_7","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:10.764Z","metadata":{"tool":"refund","arguments":{}}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.754Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.754Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558690764}');
INSERT INTO "run_events" VALUES(9,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"asks-again","runId":"f8f3486b-51b2-431d-8a72-9c7c45db6552","protocolVersion":"1.0","timestamp":1798558690799}');
INSERT INTO "run_events" VALUES(9,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:10.799Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.799Z"},"timestamp":1798558690799}');
INSERT INTO "run_events" VALUES(9,3,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"aee5578a-a559-435f-9e45-2dbe7ee3819e","toolCallId":"call_7","role":"tool","content":"root refunded","metadata":{"failed":false,"durationMs":11},"timestamp":1798558690810}');
INSERT INTO "run_events" VALUES(9,4,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558690822}');
INSERT INTO "run_events" VALUES(9,5,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_8","toolCallName":"refund","parentMessageId":"df81cfd9-fa59-4a89-a514-0ad4697a7dab","timestamp":1798558690829}');
INSERT INTO "run_events" VALUES(9,6,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_8","delta":"{}"}');
INSERT INTO "run_events" VALUES(9,7,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_8","timestamp":1798558690829}');
INSERT INTO "run_events" VALUES(9,8,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":7,"stop":"end"},"timestamp":1798558690830}');
INSERT INTO "run_events" VALUES(9,9,'MESSAGES_SNAPSHOT','{"type":"MESSAGES_SNAPSHOT","head":4,"extra":[],"timestamp":1798558690830}');
INSERT INTO "run_events" VALUES(9,10,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"asks-again","runId":"f8f3486b-51b2-431d-8a72-9c7c45db6552","outcome":{"type":"interrupt","interrupts":[{"id":"705b4f68-d35c-50d9-9275-e3d0928f17b1","reason":"tool_call","message":"Allow refund?","toolCallId":"call_8","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:10.830Z","metadata":{"tool":"refund","arguments":{}}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.799Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.799Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558690830}');
INSERT INTO "run_events" VALUES(10,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"flying","runId":"0646d917-5388-46ec-a04a-7015a928093f","protocolVersion":"1.0","timestamp":1798558690853}');
INSERT INTO "run_events" VALUES(10,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:10.853Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.853Z"},"timestamp":1798558690853}');
INSERT INTO "run_events" VALUES(10,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558690853}');
INSERT INTO "run_events" VALUES(10,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_9","toolCallName":"refund","parentMessageId":"c4bf19f3-f842-48eb-bc0f-5d3ad1573fb3","timestamp":1798558690856}');
INSERT INTO "run_events" VALUES(10,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_9","delta":"{}"}');
INSERT INTO "run_events" VALUES(10,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_9","timestamp":1798558690857}');
INSERT INTO "run_events" VALUES(10,7,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":3,"stop":"end"},"timestamp":1798558690857}');
INSERT INTO "run_events" VALUES(10,8,'MESSAGES_SNAPSHOT','{"type":"MESSAGES_SNAPSHOT","head":2,"extra":[],"timestamp":1798558690857}');
INSERT INTO "run_events" VALUES(10,9,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"flying","runId":"0646d917-5388-46ec-a04a-7015a928093f","outcome":{"type":"interrupt","interrupts":[{"id":"e5408deb-b8fb-5ab0-936d-894efbaef37e","reason":"tool_call","message":"Allow refund?","toolCallId":"call_9","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:10.857Z","metadata":{"tool":"refund","arguments":{}}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.853Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.853Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558690857}');
INSERT INTO "run_events" VALUES(11,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"flying","runId":"flying","protocolVersion":"1.0","timestamp":1798558690908}');
INSERT INTO "run_events" VALUES(11,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:10.908Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.908Z"},"timestamp":1798558690908}');
INSERT INTO "run_events" VALUES(11,3,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"139c021c-1c70-4d72-8fe2-15042d36a73b","toolCallId":"call_9","role":"tool","content":"root refunded","metadata":{"failed":false,"durationMs":7},"timestamp":1798558690916}');
INSERT INTO "run_events" VALUES(11,4,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558690925}');
INSERT INTO "run_events" VALUES(12,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"delegating","runId":"719457cd-b503-4651-adf9-7a7dc2739533","protocolVersion":"1.0","timestamp":1798558690941}');
INSERT INTO "run_events" VALUES(12,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:10.940Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.940Z"},"timestamp":1798558690941}');
INSERT INTO "run_events" VALUES(12,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558690941}');
INSERT INTO "run_events" VALUES(12,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_10","toolCallName":"agent_clerk","parentMessageId":"b16b7305-c36d-4372-ac2c-e83755e53a4f","timestamp":1798558690947}');
INSERT INTO "run_events" VALUES(12,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_10","delta":"{\"input\": \"Refund\"}"}');
INSERT INTO "run_events" VALUES(12,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_10","timestamp":1798558690947}');
INSERT INTO "run_events" VALUES(13,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"ba245b71-d2ec-5d00-9af4-f1e340ee072a","runId":"f9789b9d-69bf-50b4-a660-bb9f12561f92","protocolVersion":"1.0","timestamp":1798558690977}');
INSERT INTO "run_events" VALUES(13,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:10.977Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.977Z"},"timestamp":1798558690977}');
INSERT INTO "run_events" VALUES(13,3,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558690977}');
INSERT INTO "run_events" VALUES(12,7,'SUBAGENT_STARTED','{"type":"SUBAGENT_STARTED","subagentRunId":"f9789b9d-69bf-50b4-a660-bb9f12561f92","name":"clerk","parentToolCallId":"call_10","timestamp":1798558690980}');
INSERT INTO "run_events" VALUES(13,4,'TOOL_CALL_START','{"type":"TOOL_CALL_START","toolCallId":"call_11","toolCallName":"refund","parentMessageId":"958d1788-4e50-4f38-974a-c0f977c769d5","timestamp":1798558690985}');
INSERT INTO "run_events" VALUES(13,5,'TOOL_CALL_ARGS','{"type":"TOOL_CALL_ARGS","toolCallId":"call_11","delta":"{}"}');
INSERT INTO "run_events" VALUES(13,6,'TOOL_CALL_END','{"type":"TOOL_CALL_END","toolCallId":"call_11","timestamp":1798558690985}');
INSERT INTO "run_events" VALUES(13,7,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":6,"stop":"end"},"timestamp":1798558690986}');
INSERT INTO "run_events" VALUES(13,8,'MESSAGES_SNAPSHOT','{"type":"MESSAGES_SNAPSHOT","head":2,"extra":[],"timestamp":1798558690986}');
INSERT INTO "run_events" VALUES(13,9,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"ba245b71-d2ec-5d00-9af4-f1e340ee072a","runId":"f9789b9d-69bf-50b4-a660-bb9f12561f92","outcome":{"type":"interrupt","interrupts":[{"id":"87cf95d8-118a-5ea5-b158-777388d40600","reason":"tool_call","message":"Allow refund?","toolCallId":"call_11","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:10.986Z","metadata":{"tool":"refund","arguments":{}}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.977Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.977Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558690986}');
INSERT INTO "run_events" VALUES(12,8,'STEP_STARTED','{"subagentRunId":"f9789b9d-69bf-50b4-a660-bb9f12561f92","type":"STEP_STARTED","stepName":"step-0","timestamp":1798558690988}');
INSERT INTO "run_events" VALUES(12,9,'TOOL_CALL_START','{"subagentRunId":"f9789b9d-69bf-50b4-a660-bb9f12561f92","type":"TOOL_CALL_START","toolCallId":"ba245b71-call_11","toolCallName":"refund","parentMessageId":"958d1788-4e50-4f38-974a-c0f977c769d5","timestamp":1798558690998}');
INSERT INTO "run_events" VALUES(12,10,'TOOL_CALL_ARGS','{"subagentRunId":"f9789b9d-69bf-50b4-a660-bb9f12561f92","type":"TOOL_CALL_ARGS","toolCallId":"ba245b71-call_11","delta":"{}"}');
INSERT INTO "run_events" VALUES(12,11,'TOOL_CALL_END','{"subagentRunId":"f9789b9d-69bf-50b4-a660-bb9f12561f92","type":"TOOL_CALL_END","toolCallId":"ba245b71-call_11","timestamp":1798558690998}');
INSERT INTO "run_events" VALUES(12,12,'STEP_FINISHED','{"subagentRunId":"f9789b9d-69bf-50b4-a660-bb9f12561f92","type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":6,"stop":"end"},"timestamp":1798558690998}');
INSERT INTO "run_events" VALUES(12,13,'SUBAGENT_FINISHED','{"type":"SUBAGENT_FINISHED","outcome":{"type":"suspended","interruptIds":["5a8758be-9d58-5439-ae86-067eff87d160"]},"subagentRunId":"f9789b9d-69bf-50b4-a660-bb9f12561f92","timestamp":1798558691003}');
INSERT INTO "run_events" VALUES(12,14,'STEP_FINISHED','{"type":"STEP_FINISHED","stepName":"step-0","metadata":{"model":"scripted/test","usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"modelMs":6,"stop":"end"},"timestamp":1798558691013}');
INSERT INTO "run_events" VALUES(12,15,'MESSAGES_SNAPSHOT','{"type":"MESSAGES_SNAPSHOT","head":2,"extra":[{"id":"958d1788-4e50-4f38-974a-c0f977c769d5","role":"assistant","content":"","subagentRunId":"f9789b9d-69bf-50b4-a660-bb9f12561f92","toolCalls":[{"id":"ba245b71-call_11","type":"function","function":{"name":"refund","arguments":"{}"}}]}],"timestamp":1798558691013}');
INSERT INTO "run_events" VALUES(12,16,'RUN_FINISHED','{"type":"RUN_FINISHED","threadId":"delegating","runId":"719457cd-b503-4651-adf9-7a7dc2739533","outcome":{"type":"interrupt","interrupts":[{"subagentRunId":"f9789b9d-69bf-50b4-a660-bb9f12561f92","id":"5a8758be-9d58-5439-ae86-067eff87d160","reason":"tool_call","message":"Allow refund?","toolCallId":"ba245b71-call_11","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:10.986Z","metadata":{"tool":"refund","arguments":{},"delegates":["clerk"]}}]},"usage":[{"provider":"scripted","model":"test","inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0}],"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.940Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.940Z"},"model":"scripted/test","costUsd":null},"timestamp":1798558691013}');
INSERT INTO "run_events" VALUES(14,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"delegating","runId":"delegating","protocolVersion":"1.0","timestamp":1798558691043}');
INSERT INTO "run_events" VALUES(14,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:11.042Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:11.042Z"},"timestamp":1798558691043}');
INSERT INTO "run_events" VALUES(15,1,'RUN_STARTED','{"type":"RUN_STARTED","threadId":"ba245b71-d2ec-5d00-9af4-f1e340ee072a","runId":"14c6509b-4403-5ee2-9945-3998eaeced3c","protocolVersion":"1.0","timestamp":1798558691065}');
INSERT INTO "run_events" VALUES(15,2,'CUSTOM','{"type":"CUSTOM","name":"perdure.runtime_context","value":{"currentTimeUtc":"2026-12-29T15:38:11.065Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:11.065Z"},"timestamp":1798558691065}');
INSERT INTO "run_events" VALUES(14,3,'SUBAGENT_STARTED','{"type":"SUBAGENT_STARTED","subagentRunId":"14c6509b-4403-5ee2-9945-3998eaeced3c","name":"clerk","parentToolCallId":"call_10","timestamp":1798558691070}');
INSERT INTO "run_events" VALUES(15,3,'TOOL_CALL_RESULT','{"type":"TOOL_CALL_RESULT","messageId":"2782ec2d-e1b5-4f3d-a9d1-d47383380688","toolCallId":"call_11","role":"tool","content":"root refunded","metadata":{"failed":false,"durationMs":10},"timestamp":1798558691076}');
INSERT INTO "run_events" VALUES(15,4,'STEP_STARTED','{"type":"STEP_STARTED","stepName":"step-0","timestamp":1798558691083}');
INSERT INTO "run_events" VALUES(14,4,'TOOL_CALL_RESULT','{"subagentRunId":"14c6509b-4403-5ee2-9945-3998eaeced3c","type":"TOOL_CALL_RESULT","messageId":"2782ec2d-e1b5-4f3d-a9d1-d47383380688","toolCallId":"ba245b71-call_11","role":"tool","content":"root refunded","metadata":{"failed":false,"durationMs":10},"timestamp":1798558691084}');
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
INSERT INTO "runs" VALUES(1,'default','doubt','ann',0,1,'assistant','33f6d35b1ac67ee3',NULL,'completed',0,0,'5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',0,0,0,0,0,'{}',NULL,1,'{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:09.734Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:09.734Z"},"model":"scripted/test"}}',NULL,1798558689725,1798558689998);
INSERT INTO "runs" VALUES(2,'default','30ec7336-98cb-4a97-ac01-e36ce4939f56','ann',0,3,'assistant','33f6d35b1ac67ee3',NULL,'completed',0,0,'5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',0,0,0,0,0,'{}',NULL,1,'{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":40,"outputTokens":20,"totalTokens":60,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.065Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.065Z"},"model":"scripted/test"}}',NULL,1798558690063,1798558690356);
INSERT INTO "runs" VALUES(3,'default','f32ab111-b824-5a38-a6b2-e15a89f181ae','ann',0,4,'clerk','5f8339553f15cef1',2,'completed',0,0,'5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',0,0,0,0,0,'{"workspace":"3-1798558690063","denied":[],"policies":[],"budget":{},"callers":["assistant"],"depth":1,"denied_tools":[],"approved":[],"whole_messages":false}',NULL,1,'{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.221Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.221Z"},"model":"scripted/test"},"usageByModel":{"scripted/test":{"input_tokens":20,"output_tokens":10,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}}}',NULL,1798558690204,1798558690313);
INSERT INTO "runs" VALUES(4,'default','99258f1e-5276-460f-800c-f7cfd0be2420','ann',0,5,'assistant','33f6d35b1ac67ee3',NULL,'completed',0,0,'5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',0,0,0,0,0,'{}',NULL,1,'{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.378Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.378Z"},"model":"scripted/test"}}',NULL,1798558690371,1798558690447);
INSERT INTO "runs" VALUES(5,'default','read','ann',0,6,'assistant','33f6d35b1ac67ee3',NULL,'cancelled',0,0,'5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',0,0,0,1,0,'{}',NULL,1,'{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.466Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.466Z"},"model":"scripted/test"}}',NULL,1798558690463,1798558690565);
INSERT INTO "runs" VALUES(6,'default','hers','ann',0,7,'assistant','33f6d35b1ac67ee3',NULL,'completed',0,0,'5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',0,0,0,0,0,'{}',NULL,1,'{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.590Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.590Z"},"model":"scripted/test"}}',NULL,1798558690581,1798558690593);
INSERT INTO "runs" VALUES(7,'default','his','bob',0,7,'assistant','33f6d35b1ac67ee3',NULL,'completed',0,0,'5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',0,0,0,0,0,'{}',NULL,3,'{"result":null,"error":null,"interrupts":[],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.649Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.649Z"},"model":"scripted/test"}}',NULL,1798558690641,1798558690734);
INSERT INTO "runs" VALUES(8,'default','6eb18221-1590-461e-b8b3-f16f425b4f9d','ann',0,9,'assistant','33f6d35b1ac67ee3',NULL,'interrupted',0,0,'5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',0,0,0,0,0,'{}',NULL,1,'{"result":null,"error":null,"interrupts":[{"id":"0b6e60df-4681-59ee-addc-77d2c64d9217","reason":"tool_call","message":"Allow refund?","toolCallId":"call_7","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:10.764Z","metadata":{"tool":"refund","arguments":{}}}],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.754Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.754Z"},"model":"scripted/test"}}',NULL,1798558690751,1798558690764);
INSERT INTO "runs" VALUES(9,'default','f8f3486b-51b2-431d-8a72-9c7c45db6552','root',1,9,'assistant','33f6d35b1ac67ee3',NULL,'interrupted',0,0,'5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',0,0,0,0,0,'{"begun_by":"ann"}',NULL,2,'{"result":null,"error":null,"interrupts":[{"id":"705b4f68-d35c-50d9-9275-e3d0928f17b1","reason":"tool_call","message":"Allow refund?","toolCallId":"call_8","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:10.830Z","metadata":{"tool":"refund","arguments":{}}}],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.799Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.799Z"},"model":"scripted/test"}}',NULL,1798558690794,1798558690830);
INSERT INTO "runs" VALUES(10,'default','0646d917-5388-46ec-a04a-7015a928093f','ann',0,11,'assistant','33f6d35b1ac67ee3',NULL,'interrupted',0,0,'5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',0,0,0,0,0,'{}',NULL,1,'{"result":null,"error":null,"interrupts":[{"id":"e5408deb-b8fb-5ab0-936d-894efbaef37e","reason":"tool_call","message":"Allow refund?","toolCallId":"call_9","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:10.857Z","metadata":{"tool":"refund","arguments":{}}}],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.853Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.853Z"},"model":"scripted/test"}}',NULL,1798558690851,1798558690857);
INSERT INTO "runs" VALUES(11,'default','flying','root',1,11,'assistant','33f6d35b1ac67ee3',NULL,'running',0,0,'5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',0,0,0,0,0,'{"begun_by":"ann"}',NULL,2,NULL,NULL,1798558690892,NULL);
INSERT INTO "runs" VALUES(12,'default','719457cd-b503-4651-adf9-7a7dc2739533','ann',0,13,'assistant','33f6d35b1ac67ee3',NULL,'interrupted',0,0,'5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',0,0,0,0,0,'{}',NULL,1,'{"result":null,"error":null,"interrupts":[{"subagentRunId":"f9789b9d-69bf-50b4-a660-bb9f12561f92","id":"5a8758be-9d58-5439-ae86-067eff87d160","reason":"tool_call","message":"Allow refund?","toolCallId":"ba245b71-call_11","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:10.986Z","metadata":{"tool":"refund","arguments":{},"delegates":["clerk"]}}],"pendingToolCallIds":[],"usage":{"inputTokens":20,"outputTokens":10,"totalTokens":30,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.940Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.940Z"},"model":"scripted/test"}}',NULL,1798558690937,1798558691013);
INSERT INTO "runs" VALUES(13,'default','f9789b9d-69bf-50b4-a660-bb9f12561f92','ann',0,14,'clerk','5f8339553f15cef1',12,'interrupted',0,0,'5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',0,0,0,0,0,'{"workspace":"13-1798558690936","denied":[],"policies":[],"budget":{},"callers":["assistant"],"depth":1,"denied_tools":[],"approved":[],"whole_messages":false}',NULL,1,'{"result":null,"error":null,"interrupts":[{"id":"87cf95d8-118a-5ea5-b158-777388d40600","reason":"tool_call","message":"Allow refund?","toolCallId":"call_11","responseSchema":{"type":"object","properties":{"approved":{"type":"boolean"},"reason":{"type":"string"},"editedArgs":{"type":"object"},"scope":{"type":"string","enum":["call","thread"]}},"required":["approved"]},"expiresAt":"2126-12-05T15:38:10.986Z","metadata":{"tool":"refund","arguments":{}}}],"pendingToolCallIds":[],"usage":{"inputTokens":10,"outputTokens":5,"totalTokens":15,"reasoningTokens":0,"cachedInputTokens":0,"cacheWriteInputTokens":0,"costUsd":null},"metadata":{"runtimeContext":{"currentTimeUtc":"2026-12-29T15:38:10.977Z","currentDateUtc":"2026-12-29","runStartedAtUtc":"2026-12-29T15:38:10.977Z"},"model":"scripted/test"},"usageByModel":{"scripted/test":{"input_tokens":10,"output_tokens":5,"reasoning_tokens":0,"cached_input_tokens":0,"cache_write_input_tokens":0,"cost_usd":null}}}',NULL,1798558690968,1798558690986);
INSERT INTO "runs" VALUES(14,'default','delegating','root',1,13,'assistant','33f6d35b1ac67ee3',NULL,'running',0,0,'5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',0,0,0,0,0,'{"begun_by":"ann"}',NULL,2,NULL,NULL,1798558691033,NULL);
INSERT INTO "runs" VALUES(15,'default','14c6509b-4403-5ee2-9945-3998eaeced3c','root',1,14,'clerk','5f8339553f15cef1',14,'running',0,0,'5fc4ec00-622d-4e39-96eb-6fdb30e20aaf',0,0,0,0,0,'{"begun_by":"ann","workspace":"13-1798558690936","denied":[],"policies":[],"budget":{},"callers":["assistant"],"depth":1,"denied_tools":[],"approved":[],"whole_messages":false}',NULL,2,NULL,NULL,1798558691062,NULL);
CREATE TABLE secret_agents (
	secret_key INTEGER NOT NULL, 
	agent TEXT NOT NULL, 
	lent BOOLEAN NOT NULL, 
	urls TEXT NOT NULL, 
	PRIMARY KEY (secret_key, agent), 
	FOREIGN KEY(secret_key) REFERENCES secrets ("key") ON DELETE CASCADE
);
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
CREATE TABLE thread_grants (
	thread_key INTEGER NOT NULL, 
	person TEXT NOT NULL, 
	level TEXT NOT NULL, 
	PRIMARY KEY (thread_key, person), 
	FOREIGN KEY(thread_key) REFERENCES threads ("key") ON DELETE CASCADE
);
INSERT INTO "thread_grants" VALUES(7,'bob','contribute');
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
INSERT INTO "threads" VALUES(1,'default','doubt','ann','assistant','Hello',NULL,NULL,NULL,4,4,NULL,'{"prompt":"9362a02b8b802a3e"}',NULL,1798558689721,1798558689734);
INSERT INTO "threads" VALUES(2,'default','fork','ann','assistant','Hello',NULL,NULL,NULL,4,4,NULL,NULL,NULL,1798558690044,1798558690044);
INSERT INTO "threads" VALUES(3,'default','delegated','ann','assistant','Hello',NULL,NULL,NULL,4,4,NULL,'{"prompt":"9362a02b8b802a3e"}',NULL,1798558690063,1798558690065);
INSERT INTO "threads" VALUES(4,'default','9601b61d-9db5-5736-ae9c-9828e3dc3744','ann','clerk','Wire',NULL,3,3,4,4,NULL,'{"prompt":"e51dbffa944cf976"}',NULL,1798558690193,1798558690221);
INSERT INTO "threads" VALUES(5,'default','idempotent','ann','assistant','Hello',NULL,NULL,NULL,4,4,NULL,'{"prompt":"9362a02b8b802a3e"}',NULL,1798558690371,1798558690378);
INSERT INTO "threads" VALUES(6,'default','read','ann','assistant','Hello',NULL,NULL,NULL,3,3,NULL,'{"prompt":"9362a02b8b802a3e"}',NULL,1798558690463,1798558690466);
INSERT INTO "threads" VALUES(7,'default','shared','ann','assistant','Hers',NULL,NULL,NULL,6,6,NULL,'{"prompt":"9362a02b8b802a3e"}',NULL,1798558690581,1798558690649);
INSERT INTO "threads" VALUES(9,'default','asks-again','ann','assistant','Hello',NULL,NULL,NULL,4,4,NULL,'{"prompt":"9362a02b8b802a3e"}','{"turn":8,"calls":[],"unsure":[],"private":{},"options":{"begun_by":"ann"}}',1798558690750,1798558690799);
INSERT INTO "threads" VALUES(11,'default','flying','ann','assistant','Hello',NULL,NULL,NULL,3,3,NULL,'{"prompt":"9362a02b8b802a3e"}',NULL,1798558690851,1798558690908);
INSERT INTO "threads" VALUES(13,'default','delegating','ann','assistant','Hello',NULL,NULL,NULL,2,2,NULL,'{"prompt":"9362a02b8b802a3e"}',NULL,1798558690936,1798558691043);
INSERT INTO "threads" VALUES(14,'default','ba245b71-d2ec-5d00-9af4-f1e340ee072a','ann','clerk','Refund',NULL,13,13,3,3,NULL,'{"prompt":"e51dbffa944cf976"}',NULL,1798558690968,1798558691065);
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
INSERT INTO "sqlite_sequence" VALUES('audit_log',23);
INSERT INTO "sqlite_sequence" VALUES('threads',16);
INSERT INTO "sqlite_sequence" VALUES('runs',15);
COMMIT;
