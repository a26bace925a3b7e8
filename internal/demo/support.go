package demo

import (
	"fmt"
	"net/http"

	"github.com/plimsoll/plimsoll/internal/event"
)

const (
	// A shopper takes this many seconds over each message.
	chatPause   = 41
	longestChat = 3
)

// exchange is a shopper's message, what the assistant looks up for it, if anything, and its answer.
type exchange struct {
	question, thought string
	photo             bool
	tool              string
	arguments, result object
	answer            string
}

// chat is a conversation with the support assistant. All of it follows from when and where it began.
type chat struct {
	id, user, customer string
	prompt             prompt
	exchanges          []exchange
}

func newChat(at site, began int64) chat {
	d := diceFor(fmt.Sprint(at.environment, at.region, began))
	c := chat{id: "chat_" + d.hex(12), user: d.handle(), prompt: supportPrompt()}
	c.customer = tradeAccount(c.user)
	if d.chance(0.3) { // a trial of shorter instructions on a smaller model
		c.prompt.version, c.prompt.model, c.prompt.fixedTokens, c.prompt.msPerToken = "8", "claude-haiku-4-5", 4300, 6
	}
	scripts := []func(dice, string, product) []exchange{lateParcel, lateParcel, brokenItem, bulkOrder}
	script := scripts[d.IntN(len(scripts))](d, d.orderID(), d.product())
	c.exchanges = script[:min(len(script), 1+d.IntN(2*longestChat))]
	return c
}

// tradeAccount is the business that a shopper buys for.
func tradeAccount(user string) string {
	return diceFor(user).oneOf("harbour-outfitters", "fell-and-tarn", "driftwood-cafe", "north-pier-hostel", "kettle-club", "moorland-camps", "lighthouse-gifts")
}

func supportPrompt() prompt {
	tool := func(name, description, parameter string) object {
		schema := object{"type": "object", "properties": object{parameter: object{"type": "string"}}}
		return object{"type": "function", "name": name, "description": description, "parameters": schema}
	}
	return prompt{
		name: "support-assistant", version: "7", provider: "anthropic", model: "claude-sonnet-4-5",
		instructions: "You answer the customers of a shop for outdoor and kitchen goods.\n\n" +
			"- Look an order up before you say anything about it.\n- Goods may be returned for 30 days. Damaged ones are replaced at once.\n" +
			"- Never promise a date that the carrier has not given.\n- Keep to three sentences.",
		fixedTokens: 5200, cached: 0.85, msPerToken: 14, streams: true,
		tools: []object{
			tool("track_order", "Where an order's parcel is.", "order_id"),
			tool("start_return", "Makes a return label, and sends a replacement.", "order_id"),
			tool("check_stock", "How many of a product are left.", "sku"),
		},
	}
}

func lateParcel(d dice, order string, p product) []exchange {
	carrier, days := d.carrier(), 2+d.IntN(4)
	return []exchange{{
		question: fmt.Sprintf("Where is my %s? The order is %s, and it should have come yesterday.", p.slug, order),
		tool:     "track_order", arguments: object{"order_id": order},
		result: object{"status": "delayed", "carrier": carrier, "depot": d.warehouse(), "expected_in_days": days},
		answer: fmt.Sprintf("I am sorry for the wait. Your parcel is held up at a depot of %s, who now expect to deliver it in %d days.", carrier, days),
	}, {
		question: "That is too late for our trip. Can I have the postage back?",
		thought:  "The parcel missed its date, and the policy refunds postage in that case. No tool is needed.",
		answer:   "Yes. It missed the date that we gave you, so the postage goes back to your card within three working days.",
	}, {
		question: "Thank you.", answer: "You are welcome. Have a good trip!",
	}}
}

func brokenItem(d dice, order string, p product) []exchange {
	return []exchange{{
		question: fmt.Sprintf("The %s arrived damaged. Here is a photo.", p.slug), photo: true,
		answer: "That should not have happened, and we will replace it. What is the number of the order?",
	}, {
		question: "It is " + order + ".",
		thought:  "The photo shows damage in transit, so a replacement is due at once, without waiting for the return.",
		tool:     "start_return", arguments: object{"order_id": order, "reason": "damaged"},
		result: object{"return_id": "R-" + d.hex(6), "replacement": p.sku, "ships_from": d.warehouse()},
		answer: "A new one leaves our warehouse today. The label for sending back the damaged one is in your account, and costs nothing.",
	}}
}

func bulkOrder(d dice, _ string, p product) []exchange {
	wanted, left := 12+d.IntN(30), 50+d.IntN(190)
	return []exchange{{
		question: fmt.Sprintf("We need %d of the %s by next month. Do you have that many?", wanted, p.slug),
		tool:     "check_stock", arguments: object{"sku": p.sku}, result: object{"sku": p.sku, "available": left, "price": p.price},
		answer: fmt.Sprintf("We do: %d are in stock, at %.2f each.", left, p.price),
	}, {
		question: "Is there a discount for that quantity?",
		thought:  fmt.Sprintf("Trade accounts get 10%% from twelve items. They want %d, so that applies.", wanted),
		answer:   fmt.Sprintf("Trade accounts get 10%% off from twelve items, so the total would be %.2f.", 0.9*p.price*float64(wanted)),
	}}
}

// messages returns an exchange from its question to its answer.
func (e exchange) messages(callID string) []utterance {
	question := says("user", textPart(e.question))
	if e.photo {
		question.Parts = append(question.Parts, object{"type": "uri", "modality": "image", "mime_type": "image/jpeg", "uri": "https://uploads.shop.example/" + callID + ".jpg"})
	}
	var thought []object
	if e.thought != "" {
		thought = []object{reasoningPart(e.thought)}
	}
	if e.tool == "" {
		return []utterance{question, says("assistant", append(thought, textPart(e.answer))...)}
	}
	return []utterance{
		question,
		says("assistant", append(thought, object{"type": "tool_call", "id": callID, "name": e.tool, "arguments": e.arguments})...),
		says("tool", object{"type": "tool_call_response", "id": callID, "response": e.result}),
		says("assistant", textPart(e.answer)),
	}
}

// answerShopper plays one exchange of a chat, if it has that many.
func (r *request) answerShopper(c chat, turn int) {
	if turn >= len(c.exchanges) {
		return
	}
	r.user = c.user
	var history []utterance
	for i, earlier := range c.exchanges[:turn] {
		history = append(history, earlier.messages(c.callID(i))...)
	}
	front := r.open(http.MethodPost, "/support/messages", "/support/messages")
	agent, now := front.call(assistant, "Reply"), c.exchanges[turn]
	tags := []any{"user.id", c.user, "customer.id", c.customer, "gen_ai.conversation.id", c.id}
	if turn == 0 {
		agent.embed("help-search", now.question, tags[:4]...)
		agent.query("articles", "SELECT title, body FROM articles ORDER BY embedding <=> $1 LIMIT 4", 12)
	}
	for _, message := range now.messages(c.callID(turn)) {
		if message.Role == "tool" {
			agent.useTool(now.tool, c.callID(turn))
		}
		for message.Role == "assistant" && !agent.ask(c.prompt, history, message, tags...) {
			agent.warn("The model's provider refused, trying again", "gen_ai.conversation.id", c.id)
			agent.spend(600)
		}
		history = append(history, message)
	}
	agent.info(fmt.Sprintf("Answered message %d of %s", turn+1, c.id), "gen_ai.conversation.id", c.id, "user.name", c.user, "duration_ms", agent.ms())
	agent.end()
	front.respond(http.StatusOK)
}

func (c chat) callID(turn int) string { return fmt.Sprintf("call_%s%d", c.id[len(c.id)-6:], turn) }

func (s *span) useTool(name, callID string) {
	tool := s.child(event.InternalSpan, "execute_tool "+name, "gen_ai.operation.name", "execute_tool", "gen_ai.tool.name", name, "gen_ai.tool.call.id", callID)
	service, method := shipping, "Track"
	switch name {
	case "start_return":
		method = "Return"
	case "check_stock":
		service, method = inventory, "GetStock"
	}
	tool.call(service, method).lasts(40)
	tool.end()
}
