/* Linked into the programs that run SimGrid, where it takes the place of three functions.
 *
 * SimGrid 3.32 keeps all eager sends in flight in one std::list, only to hold a reference to each, and searches all of
 * it whenever one ends. On 16,384 ranks that is two thirds of the simulation. Here a send's node leaves the list at
 * once and returns just before the search. Results are the same; with a SimGrid that has no such list, nothing changes.
 */
#include "common/base/hash.h"
#include "common/base/memory.h"

#include <dlfcn.h>

#define HOOK "_ZNSt8__detail15_List_node_base7_M_hookEPS0_"
#define DETACH "_ZN7simgrid6kernel8activity8CommImpl6detachEv"
#define FINISH "_ZN7simgrid6kernel8activity8CommImpl6finishEv"
#define EXPORTED __attribute__((visibility("default")))

/* As libstdc++'s ABI fixes it. */
typedef struct node {
    struct node *next;
    struct node *previous;
    void *content;
} node;

EXPORTED void dperf_list_hook(node *added, node *before) __asm__(HOOK);
EXPORTED void *dperf_detach_send(void *send) __asm__(DETACH);
EXPORTED void dperf_finish_send(void *send) __asm__(FINISH);

static _Thread_local node *last_added;

static struct {
    node *list;
    DPERF_ARRAY(node *) nodes;
    DPERF_ARRAY(uint32_t) unused;
    dperf_map by_send;
} aside;

void dperf_list_hook(node *added, node *before)
{
    added->next = before;
    added->previous = before->previous;
    before->previous->next = added;
    before->previous = added;
    last_added = added;
}

static void set_aside(node *added)
{
    aside.list = added->next;
    added->previous->next = added->next;
    added->next->previous = added->previous;
    if (aside.unused.count == 0) {
        DPERF_PUSH(aside.unused, (uint32_t)aside.nodes.count);
        DPERF_PUSH(aside.nodes, NULL);
    }
    const uint32_t place = aside.unused.items[--aside.unused.count];
    aside.nodes.items[place] = added;
    dperf_map_put(&aside.by_send, (uintptr_t)added->content, place);
}

void *dperf_detach_send(void *send)
{
    static void *(*detach)(void *send);
    if (!detach) {
        *(void **)&detach = dlsym(RTLD_NEXT, DETACH);
    }
    last_added = NULL;
    void *const result = detach(send);
    if (last_added && last_added->content == send && !dperf_map_find(&aside.by_send, (uintptr_t)send)) {
        set_aside(last_added);
    }
    return result;
}

void dperf_finish_send(void *send)
{
    static void (*finish)(void *send);
    if (!finish) {
        *(void **)&finish = dlsym(RTLD_NEXT, FINISH);
    }
    const uint32_t *const place = dperf_map_find(&aside.by_send, (uintptr_t)send);
    if (place) {
        dperf_list_hook(aside.nodes.items[*place], aside.list);
        DPERF_PUSH(aside.unused, *place);
        dperf_map_remove(&aside.by_send, (uintptr_t)send);
    }
    finish(send);
}
