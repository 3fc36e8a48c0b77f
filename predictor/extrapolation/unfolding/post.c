#include "predictor/extrapolation/unfolding/post.h"

#include "common/base/hash.h"

#include <math.h>

/* Links are 1 + an index, or 0. */
typedef struct {
    uint64_t bytes;
    uint32_t left;
    int32_t tag;
    uint32_t site;
    uint32_t next;
} bundle;

typedef struct {
    int32_t from;
    uint32_t first;
    uint32_t last;
    uint32_t next; /* in the ring of those that end at the same mailbox */
    uint32_t sent;
    uint32_t taken;
} channel;

typedef struct {
    uint32_t turn; /* the channel before the one that is asked first */
    double level;  /* no channel that is further drained has its turn */
} mailbox;

struct dperf_post {
    bool has_any_tags;
    DPERF_ARRAY(bundle) bundles;
    DPERF_ARRAY(channel) channels;
    DPERF_ARRAY(mailbox) mailboxes;
    dperf_map channel_numbers;
    dperf_map mailbox_numbers;
};

dperf_post *dperf_post_new(bool has_any_tags)
{
    dperf_post *const post = dperf_alloc(1, sizeof *post);
    post->has_any_tags = has_any_tags;
    return post;
}

void dperf_post_free(dperf_post *post)
{
    if (post) {
        free(post->bundles.items);
        free(post->channels.items);
        free(post->mailboxes.items);
        dperf_map_free(&post->channel_numbers);
        dperf_map_free(&post->mailbox_numbers);
        free(post);
    }
}

static uint64_t mailbox_key(const dperf_post *post, uint64_t comm, int32_t to, int32_t tag)
{
    return dperf_hash_mix(comm, (uint64_t)to << 32 | (uint32_t)(post->has_any_tags ? 0 : tag));
}

static void add_channel(dperf_post *post, uint64_t key, int32_t from)
{
    const uint32_t link = (uint32_t)post->channels.count + 1;
    DPERF_PUSH(post->channels, {.from = from, .next = link});
    const uint32_t number = dperf_map_intern(&post->mailbox_numbers, key, (uint32_t)post->mailboxes.count);
    if (number == post->mailboxes.count) {
        DPERF_PUSH(post->mailboxes, {.turn = link});
    }
    channel *const before = &post->channels.items[post->mailboxes.items[number].turn - 1];
    post->channels.items[link - 1].next = before->next;
    before->next = link;
    post->mailboxes.items[number].turn = link;
}

bool dperf_post_send(dperf_post *post, dperf_postal_address from, dperf_side message, uint32_t site)
{
    const uint64_t key = mailbox_key(post, from.comm, message.rank, message.tag);
    const uint32_t number = dperf_map_intern(&post->channel_numbers, dperf_hash_mix(key, (uint64_t)from.rank),
                                             (uint32_t)post->channels.count);
    if (number == post->channels.count) {
        add_channel(post, key, from.rank);
    }
    channel *const way = &post->channels.items[number];
    bundle *const last = way->last ? &post->bundles.items[way->last - 1] : NULL;
    way->sent++;
    if (last && last->bytes == message.bytes && last->tag == message.tag) {
        last->left++;
        return true;
    }
    way->last = *(last ? &last->next : &way->first) = (uint32_t)post->bundles.count + 1;
    DPERF_PUSH(post->bundles, {.bytes = message.bytes, .left = 1, .tag = message.tag, .site = site});
    return post->bundles.count < DPERF_MOST_BUNDLES;
}

static bundle *first_with_tag(const dperf_post *post, channel *way, int32_t tag)
{
    while (way->first && post->bundles.items[way->first - 1].left == 0) {
        way->first = post->bundles.items[way->first - 1].next;
    }
    for (uint32_t link = way->first; link; link = post->bundles.items[link - 1].next) {
        bundle *const found = &post->bundles.items[link - 1];
        if (found->left > 0 && (tag == DPERF_ANY_TAG || tag == found->tag)) {
            return found;
        }
    }
    return NULL;
}

static channel *next_in_turn(const dperf_post *post, mailbox *box, int32_t tag)
{
    channel *fullest = NULL;
    double least = INFINITY;
    uint32_t link = box->turn;
    do {
        link = post->channels.items[link - 1].next;
        channel *const way = &post->channels.items[link - 1];
        const double drained = (double)way->taken / way->sent;
        if (drained < least && first_with_tag(post, way, tag)) {
            fullest = way;
            least = drained;
        }
    } while (link != box->turn && least > box->level);
    box->level = fullest ? least : box->level;
    return fullest;
}

bool dperf_post_take(dperf_post *post, dperf_postal_address to, dperf_side *side, bool only_looks)
{
    const uint64_t key = mailbox_key(post, to.comm, to.rank, side->tag);
    const bool is_any = side->rank == DPERF_ANY_RANK;
    const uint32_t *const number =
        is_any ? dperf_map_find(&post->mailbox_numbers, key)
               : dperf_map_find(&post->channel_numbers, dperf_hash_mix(key, (uint64_t)side->rank));
    channel *const way = !number  ? NULL
                         : is_any ? next_in_turn(post, &post->mailboxes.items[*number], side->tag)
                                  : &post->channels.items[*number];
    bundle *const found = way ? first_with_tag(post, way, side->tag) : NULL;
    if (!found) {
        return false;
    }
    *side = (dperf_side){way->from, found->tag, found->bytes};
    if (!only_looks) {
        found->left--;
        way->taken++;
    }
    if (is_any && !only_looks) {
        post->mailboxes.items[*number].turn = (uint32_t)(way - post->channels.items) + 1;
    }
    return true;
}

bool dperf_post_find_left(const dperf_post *post, uint32_t *site)
{
    DPERF_EACH (left, post->bundles) {
        if (left->left > 0) {
            *site = left->site;
            return true;
        }
    }
    return false;
}
