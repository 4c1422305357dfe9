"""The store's format. `PRAGMA user_version` counts the steps applied, so only ever append one."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        # Append-only. `setup` is the digest of the arm's mode, tools and rivals, and `input` that
        # of the case's prompt and files. A row has either a served model and a trace, or an error.
        """CREATE TABLE trials (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            ended_at REAL NOT NULL,
            asset TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            runner TEXT NOT NULL,
            asked TEXT NOT NULL,
            served TEXT,
            fell_back INTEGER NOT NULL,
            host_version TEXT,
            setup TEXT NOT NULL,
            input TEXT NOT NULL,
            seconds REAL NOT NULL,
            error_kind TEXT,
            error TEXT,
            trace TEXT,
            CHECK ((trace IS NULL) != (error IS NULL))
        )""",
        "CREATE INDEX trials_by_arm ON trials (asset, fingerprint, runner, served, setup, input)",
        "CREATE INDEX trials_by_name ON trials (runner, asked)",
        "CREATE TABLE suites (digest TEXT PRIMARY KEY, cases TEXT NOT NULL)",
        # One row per asset and study: which cases it used, and later what it concluded.
        """CREATE TABLE studies (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            started_at REAL NOT NULL,
            kind TEXT NOT NULL,
            asset TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            suite TEXT NOT NULL REFERENCES suites,
            result TEXT
        )""",
        "CREATE INDEX studies_by_asset ON studies (asset)",
        # Cases that live in no asset's folder, by the asset's name.
        """CREATE TABLE cases (
            asset TEXT NOT NULL,
            id TEXT NOT NULL,
            document TEXT NOT NULL,
            PRIMARY KEY (asset, id)
        )""",
        # Verdicts that someone wrote down, for a host that cannot be driven. `checks` is a
        # digest of the case, `runs` a JSON list of booleans, `cause` what a failure was blamed on.
        """CREATE TABLE recorded (
            asset TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            model TEXT NOT NULL,
            case_id TEXT NOT NULL,
            checks TEXT NOT NULL,
            runs TEXT NOT NULL,
            cause TEXT,
            recorded_at REAL NOT NULL,
            PRIMARY KEY (asset, fingerprint, model, case_id)
        )""",
        # What the last scan saw. `root` is the bytes of --root, or empty for the host's own.
        """CREATE TABLE inventories (
            host TEXT NOT NULL,
            root BLOB NOT NULL,
            assets TEXT NOT NULL,
            PRIMARY KEY (host, root)
        )""",
        # Append-only. `configured` is the model that the host's settings named at the time.
        """CREATE TABLE stamps (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            host TEXT NOT NULL,
            stamped_at REAL NOT NULL,
            model TEXT,
            configured TEXT,
            note TEXT,
            served TEXT NOT NULL
        )""",
        "CREATE TABLE marks (asset TEXT PRIMARY KEY, note TEXT, retired INTEGER NOT NULL)",
        # The columns repeat what is searched or summed. `document` is the record, less its listing.
        """CREATE TABLE episodes (
            id TEXT PRIMARY KEY,
            host TEXT NOT NULL,
            conversation TEXT NOT NULL,
            previous TEXT,
            started_at REAL NOT NULL,
            environment TEXT NOT NULL,
            run_kind TEXT NOT NULL,
            model TEXT,
            listing INTEGER REFERENCES listings,
            input_tokens INTEGER,
            output_tokens INTEGER,
            cache_read_tokens INTEGER,
            cache_write_tokens INTEGER,
            document TEXT NOT NULL
        )""",
        "CREATE INDEX episodes_by_time ON episodes (started_at, id)",
        "CREATE INDEX episodes_by_conversation ON episodes (conversation, started_at)",
        "CREATE INDEX episodes_by_previous ON episodes (previous, started_at)",
        "CREATE TABLE listings (id INTEGER PRIMARY KEY, assets TEXT NOT NULL UNIQUE)",
        "CREATE TABLE uses (episode TEXT, asset TEXT, PRIMARY KEY (episode, asset)) WITHOUT ROWID",
        # Append-only. `shadow` is 0 for a grade of the episode's own output.
        """CREATE TABLE grades (
            episode TEXT NOT NULL,
            shadow INTEGER NOT NULL,
            revision INTEGER NOT NULL,
            document TEXT NOT NULL,
            PRIMARY KEY (episode, shadow, revision)
        )""",
        # Append-only.
        """CREATE TABLE shadows (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            episode TEXT NOT NULL,
            subject TEXT NOT NULL,
            decided_at REAL NOT NULL,
            document TEXT NOT NULL
        )""",
        "CREATE INDEX shadows_by_episode ON shadows (episode)",
        # The questions to a model that quoted an episode, by their trials' `input`.
        "CREATE TABLE quotes (episode TEXT, input TEXT, PRIMARY KEY (episode, input))",
        "CREATE TABLE forgotten (episode TEXT PRIMARY KEY) WITHOUT ROWID",
        # Which episode counts each message of a model, however often it is copied. Both are hashes.
        "CREATE TABLE messages (id INTEGER PRIMARY KEY, episode INTEGER NOT NULL)",
        # How far each transcript has been read. `path` is bytes, and `bookmark` is JSON.
        """CREATE TABLE transcripts (
            host TEXT NOT NULL,
            path BLOB NOT NULL,
            stamp TEXT NOT NULL,
            problem TEXT,
            bookmark TEXT NOT NULL,
            PRIMARY KEY (host, path)
        )""",
    ),
    (
        # The content of the files in traces and cases, which name it by its SHA-256.
        "CREATE TABLE blobs (digest TEXT PRIMARY KEY, content BLOB NOT NULL)",
        """UPDATE trials SET trace = move_files_out(trace) WHERE instr(trace, '"content":')""",
        """UPDATE suites SET cases = move_files_out(cases) WHERE instr(cases, '"content":')""",
        """UPDATE cases SET document = move_files_out(document)
           WHERE instr(document, '"content":')""",
        # `key` is a digest of the command and of the case's check files.
        """CREATE TABLE checks (
            trial INTEGER NOT NULL,
            key TEXT NOT NULL,
            exit_code INTEGER NOT NULL,
            output TEXT NOT NULL,
            PRIMARY KEY (trial, key)
        )""",
        # `pinned`: it is part of a baseline. `restarts`: a candidate counts no older trial.
        "ALTER TABLE trials ADD COLUMN pinned INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE trials ADD COLUMN restarts INTEGER NOT NULL DEFAULT 0",
        # So that choosing which trials to reuse reads no trace.
        "DROP INDEX trials_by_arm",
        """CREATE INDEX trials_by_arm ON trials (
            asset, fingerprint, runner, served, setup, input,
            ended_at, seconds, host_version, pinned, restarts
        )""",
        # What studies of every kind record. Format 1 had it among the keys of the result.
        "ALTER TABLE studies ADD COLUMN how TEXT NOT NULL DEFAULT '{}'",
        """UPDATE studies SET how = json_object(
               'path', json_extract(result, '$.path'),
               'judges', json_extract(result, '$.judges'),
               'target', ifnull(
                   json_extract(result, '$.candidate.target'), json_extract(result, '$.target')),
               'served', ifnull(
                   json_extract(result, '$.candidate.served'), json_extract(result, '$.served'))
           ) WHERE json_valid(result)""",
        # Which setup of a runner has taken the trials of format 1 for its own.
        "CREATE TABLE adoptions (runner TEXT PRIMARY KEY, setup TEXT NOT NULL)",
        # Which running command takes an asset's trials. Each row goes when its study ends.
        "CREATE TABLE claims (asset TEXT, target TEXT, owner TEXT, PRIMARY KEY (asset, target))",
        "CREATE TABLE fingerprints (scanned TEXT PRIMARY KEY, filed TEXT NOT NULL)",
        # People's grades. `votes` holds what each judge had said, as JSON.
        """CREATE TABLE rulings (
            trial INTEGER NOT NULL,
            criterion TEXT NOT NULL,
            met INTEGER NOT NULL,
            votes TEXT NOT NULL,
            PRIMARY KEY (trial, criterion)
        )""",
        # The needs of an asset that the user has said do not matter.
        "CREATE TABLE waivers (asset TEXT, need TEXT, PRIMARY KEY (asset, need))",
        # Transcripts in which no prompt was found are read again.
        "UPDATE transcripts SET stamp = '' WHERE bookmark = '{}'",
        # Which rows were written before each format.
        """CREATE TABLE upgrades (
            format INTEGER PRIMARY KEY,
            last_trial INTEGER NOT NULL,
            last_study INTEGER NOT NULL
        )""",
        """INSERT INTO upgrades VALUES (
            2, (SELECT ifnull(max(id), 0) FROM trials), (SELECT ifnull(max(id), 0) FROM studies)
        )""",
    ),
    (
        # The conversation of a trial that ended in an error, as far as it got.
        "ALTER TABLE trials ADD COLUMN messages TEXT",
        # By the name of a snapshot's folder, the digest of its files as they were written.
        "CREATE TABLE seals (snapshot TEXT PRIMARY KEY, digest TEXT NOT NULL) WITHOUT ROWID",
        """INSERT INTO upgrades VALUES (
            3, (SELECT ifnull(max(id), 0) FROM trials), (SELECT ifnull(max(id), 0) FROM studies)
        )""",
        # Earlier releases missed many secrets. `stored_secrets.py` does what is noted here.
        "ALTER TABLE upgrades ADD COLUMN unfinished TEXT",
        """UPDATE upgrades SET unfinished = 'masking' WHERE format = 3 AND (
               last_trial OR last_study OR EXISTS (SELECT * FROM episodes)
               OR EXISTS (SELECT * FROM cases) OR EXISTS (SELECT * FROM transcripts))""",
        # The versions that were fingerprinted and copied by older rules. See `old_versions`.
        """CREATE TABLE old_versions (
            asset TEXT NOT NULL,
            fingerprint TEXT NOT NULL,
            format INTEGER NOT NULL,
            removed TEXT NOT NULL DEFAULT '[]',
            compared TEXT,
            moved_to TEXT,
            is_settled INTEGER NOT NULL DEFAULT 0,
            PRIMARY KEY (asset, fingerprint)
        )""",
        "CREATE INDEX old_versions_by_fingerprint ON old_versions (fingerprint)",
        """INSERT INTO old_versions (asset, fingerprint, format)
           SELECT asset, fingerprint, 1 + max(is_later) FROM (
               SELECT asset, fingerprint, id > last_trial AS is_later
                   FROM trials, upgrades WHERE format = 2
               UNION SELECT asset, fingerprint, id > last_study FROM studies, upgrades
                   WHERE format = 2
               UNION SELECT asset, fingerprint, 0 FROM recorded
           ) WHERE fingerprint != '' GROUP BY asset, fingerprint
           UNION ALL SELECT '', '', 2""",
        # Format 1 recorded no route. An empty one is given to the first route that asks.
        """INSERT OR IGNORE INTO adoptions SELECT DISTINCT runner, '' FROM trials
           WHERE id <= (SELECT last_trial FROM upgrades WHERE format = 2)""",
        # Its audits named no trials and pinned none. These are the ids that each arm may rest on.
        "ALTER TABLE studies ADD COLUMN presumed_trials TEXT",
        """UPDATE studies AS s SET presumed_trials = (
               SELECT json_object(
                   'baseline', json_group_array(t.id) FILTER (
                       WHERE t.served = json_extract(s.result, '$.baseline.served')),
                   'candidate', json_group_array(t.id) FILTER (
                       WHERE t.served = json_extract(s.result, '$.candidate.served')))
               FROM trials AS t WHERE t.asset = s.asset
                   AND t.fingerprint IN (s.fingerprint, json_extract(s.result, '$.old_fingerprint'))
                   AND t.id <= (SELECT last_trial FROM upgrades WHERE format = 2)
           ) WHERE kind IN ('audit', 'attribution') AND json_valid(result)
               AND id <= (SELECT last_study FROM upgrades WHERE format = 2)""",
        # What each model's provider last said of its retirement.
        """CREATE TABLE lifecycles (
            model TEXT PRIMARY KEY,
            stage TEXT NOT NULL,
            retires_at REAL,
            asked_at REAL NOT NULL
        ) WITHOUT ROWID""",
        # What each command asked of a skill and observed, by the place where the skill lies.
        """CREATE TABLE facts (
            id INTEGER PRIMARY KEY,
            name TEXT NOT NULL,
            path TEXT NOT NULL,
            version TEXT NOT NULL,
            at REAL NOT NULL,
            document TEXT NOT NULL
        )""",
        "CREATE INDEX facts_by_place ON facts (name, path, version, at)",
        "CREATE INDEX facts_by_time ON facts (at)",
        # Where each studied version lay, with digests that recognise it under another name.
        """CREATE TABLE sightings (
            name TEXT NOT NULL,
            path TEXT NOT NULL,
            version TEXT NOT NULL,
            description TEXT NOT NULL,
            body TEXT NOT NULL,
            PRIMARY KEY (name, path, version)
        )""",
        # A cache. Its rows go when a fact or a person's grade changes, and `revision` counts that.
        """CREATE TABLE standings (
            name TEXT, path TEXT, inputs TEXT, document TEXT NOT NULL,
            PRIMARY KEY (name, path, inputs)
        )""",
        # The passages of a skill that a model has read, and the needs that it found in them.
        """CREATE TABLE readings (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            asset TEXT NOT NULL,
            version TEXT NOT NULL,
            document TEXT NOT NULL,
            UNIQUE (asset, version)
        )""",
        # A skill's drafted instructions, as one list. Its newest list counts.
        """CREATE TABLE instructions (
            asset TEXT NOT NULL,
            version TEXT NOT NULL,
            saved_at REAL NOT NULL,
            document TEXT NOT NULL,
            PRIMARY KEY (asset, version)
        )""",
        "CREATE TABLE revision AS SELECT 0 AS number",
        *(
            f"""CREATE TRIGGER {table}_{event.lower()} AFTER {event} ON {table} BEGIN
                    DELETE FROM standings WHERE {outdated};
                    UPDATE revision SET number = number + 1;
                END"""
            for table, event, outdated in (
                ("facts", "INSERT", "name = NEW.name"),
                ("facts", "UPDATE", "name IN (OLD.name, NEW.name)"),
                ("facts", "DELETE", "name = OLD.name"),
                *(("rulings", event, "TRUE") for event in ("INSERT", "UPDATE", "DELETE")),
            )
        ),
        # An episode's messages, tool calls and results. `has_all`: none of them was left out.
        """CREATE TABLE steps (
            episode TEXT PRIMARY KEY,
            has_results INTEGER NOT NULL,
            has_all INTEGER NOT NULL,
            document TEXT NOT NULL
        )""",
        "CREATE INDEX steps_with_results ON steps (episode) WHERE has_results",
        # What a summary needs. `used` is JSON, and the last three are an episode's `Labels`.
        *(
            f"ALTER TABLE episodes ADD COLUMN {column}"
            for column in (
                *("host_version TEXT", "ending TEXT", "tool_calls INTEGER", "tool_errors INTEGER"),
                *("used TEXT", "relation TEXT", "asks INTEGER", "objected INTEGER"),
            )
        ),
        """CREATE INDEX episodes_to_label ON episodes (id)
           WHERE relation IS NULL AND environment = 'local'""",
        # By these two, the work of a forgotten episode's subagents is found.
        "ALTER TABLE forgotten ADD COLUMN conversation TEXT",
        "ALTER TABLE forgotten ADD COLUMN started_at REAL",
        # Whether a use of a skill followed an instruction. See `UseResult`.
        """CREATE TABLE use_results (
            skill TEXT, episode TEXT, question TEXT, turns INTEGER NOT NULL, followed INTEGER,
            PRIMARY KEY (skill, episode, question)
        ) WITHOUT ROWID""",
        # What trials or the user made of each lead from real use.
        """CREATE TABLE settlements (
            id INTEGER PRIMARY KEY, skill TEXT NOT NULL, document TEXT NOT NULL
        )""",
        # A cache of each skill's leads. `source` is the host that has it, if that was known.
        """CREATE TABLE real_use (
            name TEXT, path TEXT, source TEXT, inputs TEXT NOT NULL, document TEXT NOT NULL,
            PRIMARY KEY (name, path, source)
        )""",
        # Earlier releases kept no steps, so every transcript is read again from its start.
        "UPDATE transcripts SET stamp = '', bookmark = '{}'",
        # Why a person gave a grade.
        "ALTER TABLE rulings ADD COLUMN note TEXT NOT NULL DEFAULT ''",
        # Earlier releases stored verdicts, and no facts. `old_verdicts.py` converts these.
        "ALTER TABLE studies ADD COLUMN lacks_fact INTEGER NOT NULL DEFAULT 0",
        "UPDATE studies SET lacks_fact = 1",
        "CREATE INDEX studies_to_convert ON studies (asset) WHERE lacks_fact",
    ),
)
