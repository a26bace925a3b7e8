module github.com/plimsoll/plimsoll/sdk/activity

go 1.25.0
