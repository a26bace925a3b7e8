-- name: AddCredential :exec
INSERT INTO credentials (id, organisation_id, project_id, kind, name, sha256, role, services, preset, state, created_at, spends_llm)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'active', $10, $11);

-- name: ActiveCredentials :many
SELECT * FROM credentials WHERE state = 'active';

-- name: ActiveCredentialsOf :many
SELECT * FROM credentials
WHERE state = 'active' AND organisation_id = $1 AND project_id = $2 AND kind = $3
ORDER BY id;

-- name: CredentialByHash :one
SELECT * FROM credentials WHERE sha256 = $1;

-- name: RevokeCredential :one
UPDATE credentials SET state = 'revoked'
WHERE state = 'active' AND id = $1 AND organisation_id = $2 AND project_id = $3 AND kind = $4
RETURNING name;

-- name: ReplacePresets :exec
UPDATE credentials SET state = 'replaced' WHERE state = 'active' AND preset AND kind = $1;

-- name: RestorePreset :exec
UPDATE credentials SET state = 'active' WHERE state = 'replaced' AND id = $1;

-- name: KeyNames :many
SELECT id, name FROM credentials WHERE kind IN ('key', 'dsn') AND project_id = $1;

-- name: ExpireCredential :exec
UPDATE credentials SET expires_at = $2 WHERE id = $1;

-- name: SetKeySpendsLLM :exec
UPDATE credentials SET spends_llm = $2 WHERE id = $1;

-- name: KeySuccessors :many
SELECT * FROM key_successors ORDER BY key_id;

-- name: AddKeySuccessor :exec
INSERT INTO key_successors (key_id, first_id) VALUES ($1, $2);

-- name: JoinPresetKeys :exec
INSERT INTO key_successors (key_id, first_id)
SELECT later.id, min(earlier.id) FROM credentials later JOIN credentials earlier ON earlier.id < later.id
WHERE later.kind = 'key' AND later.preset AND earlier.kind = 'key' AND earlier.preset
    AND later.id NOT IN (SELECT key_id FROM key_successors)
GROUP BY later.id;
