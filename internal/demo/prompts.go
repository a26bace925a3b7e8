package demo

import (
	"fmt"
	"math/rand/v2"
	"net/http"

	"github.com/plimsoll/plimsoll/internal/event"
)

// weekly is how busy a day is with prompts, at most 1. The epoch was a Thursday.
func weekly(second int64) float64 {
	return [...]float64{0.75, 0.85, 1, 0.95, 0.8, 0.6, 0.65}[second/86400%7]
}

// playPrompts runs the requests of one second that call language models. They have dice of their own, so they change no other story.
func (s shop) playPrompts(all *telemetry, place int, at site, second int64) {
	// Nearly every second has none, so whether one begins is settled without making dice.
	begins := func(kind int, second int64, perVisit float64) bool {
		var source rand.PCG
		source.Seed(uint64(seed+64*place+kind), uint64(second)*0x9e3779b97f4a7c15)
		roll, usual := float64(source.Uint64()>>11)/(1<<53), perVisit*at.visits
		return roll < 2*usual && roll < usual*rhythm(at, second)*weekly(second)
	}
	run := func(kind int, story func(*request)) {
		s.run(all, at, second, diceFor(fmt.Sprint("prompts", place, kind, second)), story)
	}
	for turn := range longestChat {
		if began := second - int64(turn*chatPause); begins(0, began, 0.008) {
			run(turn, func(r *request) { r.answerShopper(newChat(at, began), turn) })
		}
	}
	for i, story := range [...]func(*request){(*request).describeProduct, (*request).summariseReviews, (*request).moderateReview} {
		if kind := longestChat + i; begins(kind, second, 0.005) {
			run(kind, story)
		}
	}
}

func (r *request) describeProduct() {
	task := r.trace(worker, event.InternalSpan, "describe_product")
	defer task.end()
	task.query("products", "SELECT title, material, weight FROM products WHERE sku = $1", 3)
	material := r.oneOf("recycled steel", "waxed cotton", "oak and brass", "enamel")
	task.ask(prompt{
		name: "product-description", version: "3", provider: "openai", model: "gpt-5", fixedTokens: 1400, cached: 0.5, msPerToken: 12,
		instructions: "Write two plain sentences for a product's page. Claim nothing that the facts do not say.",
	}, []utterance{says("user", textPart(jsonText(object{"product": r.product.slug, "material": material, "grams": 200 + r.IntN(1800)})))},
		says("assistant", reasoningPart("The material is the one fact that sets it apart, so that goes first."),
			textPart(fmt.Sprintf("The %s is made of %s, and meant for daily use. It packs small and cleans with a damp cloth.", r.product.slug, material))))
}

func (r *request) review() string {
	return r.oneOf("Sturdy, and lighter than it looks.", "Came two days late, but works well.", "The handle gets hot.", "Third one that we have bought.", "Smaller than in the picture.")
}

func (r *request) summariseReviews() {
	task := r.trace(worker, event.InternalSpan, "summarise_reviews")
	defer task.end()
	task.query("reviews", "SELECT stars, body FROM reviews WHERE sku = $1 ORDER BY written DESC LIMIT 400", 18)
	reviews := "Reviews of the " + r.product.slug + ":"
	for range 5 + r.IntN(30) {
		reviews += fmt.Sprintf("\n%d stars: %s", 3+r.IntN(3), r.review())
	}
	task.ask(prompt{
		name: "review-summary", version: "2", provider: "gcp.gemini", model: "gemini-2.5-flash", fixedTokens: int(r.about(9000)), msPerToken: 5,
		instructions: "Sum up these reviews in one sentence, with the commonest praise and the commonest complaint.",
	}, []utterance{says("user", textPart(reviews))},
		says("assistant", textPart("Most buyers find it sturdy and light, and a few say that it is smaller than they expected.")))
}

// moderateReview uses a model that the shop runs itself, which no price list has.
func (r *request) moderateReview() {
	front := r.open(http.MethodPost, "/products/:slug/reviews", "/products/"+r.product.slug+"/reviews")
	judge := front.call(assistant, "Moderate")
	judge.ask(prompt{
		name: "review-moderation", version: "1", provider: "vllm", model: "shop-moderator-8b", fixedTokens: 310, msPerToken: 4,
		instructions: `Is this review fit to publish? Answer as JSON, with "publish" and "reason".`,
	}, []utterance{says("user", textPart(r.review()))}, says("assistant", textPart(`{"publish":true,"reason":"It is about the product."}`)),
		"user.id", r.user, "customer.id", tradeAccount(r.user))
	judge.end()
	front.respond(http.StatusCreated)
}
