// Prints seeded calls of every model that @pydantic/genai-prices lists, each with what its calcPrice says.
import { calcPrice, waitForUpdate } from '@pydantic/genai-prices'

let state = 20270102
const random = () => (state = (state * 48271) % 2147483647) / 2147483647
const upTo = (most) => Math.floor(random() * (most + 1))
const oneOf = (choices) => choices[upTo(choices.length - 1)]
const sometimes = (most) => (random() < 0.5 ? upTo(most) : 0)

// Names that a condition accepts, and near misses.
function names(match) {
  const [[kind, value]] = Object.entries(match)
  if (kind === 'or' || kind === 'and') return value.flatMap(names)
  if (kind === 'regex') return [value.replace('\\d{8}', '20260914').replace('\\d{4}-\\d{2}-\\d{2}', '2026-09-14').replace('\\d', '1').replace('[-@]', '@').replace(/[\\^$]/g, '')]
  return [value, value.replace(/-(20\d\d)-(\d\d)-(\d\d)/, '-$1$2$3'), ...(kind === 'equals' ? [] : [`${value}-tts`, `eu.${value}@1`])]
}

const periods = (model) => (Array.isArray(model.prices) ? model.prices : [{ prices: model.prices }])
const schedules = (model) => [...periods(model), ...(model.price_variants ?? [])]

// Half are on the second at which a price changes, or just before it.
function time(model) {
  const day = Date.UTC(2024, 0, 1 + upTo(1200))
  const changes = schedules(model).flatMap(({ constraint: c }) => {
    if (!c) return []
    return c.start_date ? [Date.parse(c.start_date)] : [c.start_time, c.end_time].map((at) => day + Date.parse(`1970-01-01T${at}`))
  })
  if (changes.length && random() < 0.5) return oneOf(changes) - upTo(1)
  return (random() < 0.5 ? day : Date.UTC(2026, 9, 1 + upTo(150))) + upTo(86_399_999)
}

function usage(model) {
  const size = oneOf([10, 3000, 60_000])
  const u = { cache_audio_read_tokens: sometimes(size), cache_image_read_tokens: sometimes(size), cache_write_1h_tokens: sometimes(size) }
  const [audio, image] = [sometimes(size), sometimes(size)]
  u.input_audio_tokens = u.cache_audio_read_tokens + audio
  u.input_image_tokens = u.cache_image_read_tokens + image
  u.input_video_tokens = sometimes(size)
  u.cache_read_tokens = u.cache_audio_read_tokens + u.cache_image_read_tokens + sometimes(size)
  u.cache_write_5m_tokens = sometimes(size)
  u.cache_write_tokens = u.cache_write_1h_tokens + u.cache_write_5m_tokens
  u.input_tokens = u.cache_read_tokens + u.cache_write_tokens + audio + image + u.input_video_tokens + 1 + upTo(size)
  const cliffs = schedules(model).flatMap(({ prices }) => Object.values(prices).flatMap((price) => price.tiers ?? []))
  if (cliffs.length && random() < 0.6) u.input_tokens = Math.max(u.input_tokens, oneOf(cliffs).start + upTo(1))
  u.output_tokens = upTo(size)
  for (const part of ['audio', 'image', 'video', 'reasoning', 'citation']) u.output_tokens += u[`output_${part}_tokens`] = sometimes(size)
  u.input_audio_seconds = sometimes(oneOf([12, 4000]))
  u.audio_seconds = u.input_audio_seconds + 1 + upTo(5)
  u.input_annotated_document_pages = sometimes(50)
  u.input_document_pages = u.input_annotated_document_pages + 1 + upTo(50)
  return { ...u, input_characters: 1 + upTo(size), input_text_messages: sometimes(9), web_searches: sometimes(9), storage_searches: sometimes(9) }
}

const contexts = [
  {}, {}, { service_tier: 'default' }, { service_tier: 'flex' }, { service_tier: 'priority' }, { service_tier: 'fast' }, { service_tier: 'scale' },
  { processing: 'batch' }, { processing: 'batch', service_tier: 'flex' }, { route: 'mistral/eu' },
]

const providers = await waitForUpdate()
const cases = []
for (const provider of providers) {
  const resold = providers.filter(({ id }) => provider.fallback_model_providers?.includes(id)).flatMap(({ models }) => models)
  for (const model of [...provider.models, ...resold]) {
    const spellings = [...new Set([model.id, model.id.toUpperCase(), `un-${model.id}-listed`, ...names(model.match)])]
    const count = spellings.length + 12 * (schedules(model).length - 1) + 2
    for (let i = 0; i < count; i++) {
      const call = { vendor: provider.id, model: spellings[i] ?? spellings[3] ?? model.id, millis: time(model), usage: usage(model), context: oneOf(contexts) }
      const price = calcPrice(call.usage, call.model, { providerId: call.vendor, timestamp: new Date(call.millis), priceContext: call.context })
      cases.push({ ...call, entry: price?.model.id, usd: price?.total_price, rates: price && Object.keys(price.model_price).length })
    }
  }
}
console.log(JSON.stringify(cases))
