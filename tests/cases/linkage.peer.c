int overridden(void) { return 100; }
int overridden_data = 200, common[4] = {0, 300}, theirs[] = {0, 0, 400};
int their_function(void) { return 500; }
int same_name(void) { return 600; }
int original(int), function_alias(int);
void *visit(void);
int main(void) { return visit() != original || function_alias(1) != 7; }
