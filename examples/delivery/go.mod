module github.com/plimsoll/plimsoll/examples/delivery

go 1.25.0

require github.com/plimsoll/plimsoll/sdk/activity v0.0.0

replace github.com/plimsoll/plimsoll/sdk/activity => ../../sdk/activity
