#include "core/model/pricing.h"

/* What Anthropic charges to cache a token for an hour, as a share of the input price. */
static const double hour_write_share = 2;

static PriceTier tier_for(const ModelInfo *info, gint64 input)
{
    PriceTier chosen = {
        .input = info->input_price,
        .output = info->output_price,
        .cached = info->cached_price,
        .cache_write = info->cache_write_price,
    };

    for (int i = 0; i < MAX_PRICE_TIERS; i++)
        if (info->tiers[i].above > chosen.above && input > info->tiers[i].above)
            chosen = info->tiers[i];
    return chosen;
}

void pricing_apply(const ModelInfo *info, Usage *usage)
{
    gboolean is_free = info->input_price == 0 && info->output_price == 0;

    usage->cached = MIN(usage->cached, usage->input);
    usage->cache_written = MIN(usage->cache_written, usage->input - usage->cached);
    usage->cache_written_for_hour = MIN(usage->cache_written_for_hour, usage->cache_written);
    if (usage->priced || !info->priced || (!usage->input && !is_free))
        return;
    PriceTier prices = tier_for(info, usage->input);
    gint64 fresh = usage->input - usage->cached - usage->cache_written;
    gint64 written_briefly = usage->cache_written - usage->cache_written_for_hour;
    usage->priced = TRUE;
    usage->cost = ((double)fresh * prices.input + (double)usage->cached * prices.cached +
                   (double)written_briefly * prices.cache_write +
                   (double)usage->cache_written_for_hour * prices.input * hour_write_share +
                   (double)usage->output * prices.output) /
                  1e6;
}
