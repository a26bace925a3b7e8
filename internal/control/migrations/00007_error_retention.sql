-- +goose Up
ALTER TABLE projects ADD COLUMN errors_days BIGINT NOT NULL DEFAULT 30;
