// Runs Clang on a flat text, and surveys each function that the user wrote.
#include "instrumenter/c/sites.hpp"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/Utils.h>

namespace dperf
{
namespace
{

class FirstError : public clang::DiagnosticConsumer
{
  public:
    void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic &diagnostic) override
    {
        if (level < clang::DiagnosticsEngine::Error || !message.empty()) {
            return;
        }
        NumErrors++;
        llvm::SmallString<200> text;
        diagnostic.FormatDiagnostic(text);
        const bool has_place = diagnostic.hasSourceManager() && diagnostic.getLocation().isValid();
        const clang::PresumedLoc place =
            has_place ? diagnostic.getSourceManager().getPresumedLoc(diagnostic.getLocation()) : clang::PresumedLoc();
        message =
            (place.isValid() ? std::string(place.getFilename()) + ":" + std::to_string(place.getLine()) + ": " : "") +
            text.c_str();
    }

    std::string message;
};

// Templates count through their instances, since only those have types.
class FunctionFinder
{
  public:
    explicit FunctionFinder(const Syntax &questions) : syntax(questions)
    {
    }

    void visit(const clang::Decl *declaration)
    {
        if (!declaration || !seen.insert(declaration).second) {
            return;
        }
        if (const auto *function = dyn_cast<FunctionDecl>(declaration)) {
            add(function);
        } else if (const auto *functions_of = dyn_cast<clang::FunctionTemplateDecl>(declaration)) {
            llvm::for_each(functions_of->specializations(), [&](const clang::Decl *each) { visit(each); });
        } else if (const auto *classes_of = dyn_cast<clang::ClassTemplateDecl>(declaration)) {
            llvm::for_each(classes_of->specializations(), [&](const clang::Decl *each) { visit(each); });
        } else if (const auto *variables_of = dyn_cast<clang::VarTemplateDecl>(declaration)) {
            llvm::for_each(variables_of->specializations(), [&](const clang::Decl *each) { visit(each); });
        } else if (const auto *variable = dyn_cast<VarDecl>(declaration)) {
            code.push_back(variable->getInit());
        } else if (const auto *field = dyn_cast<clang::FieldDecl>(declaration)) {
            code.push_back(field->getInClassInitializer());
        } else if (const auto *befriended = dyn_cast<clang::FriendDecl>(declaration)) {
            visit(befriended->getFriendDecl());
        } else if (const auto *scope = dyn_cast<clang::DeclContext>(declaration)) {
            for (const clang::Decl *member : scope->decls()) {
                visit(isa<clang::LinkageSpecDecl, clang::NamespaceDecl>(member) ||
                              syntax.is_users(member->getLocation())
                          ? member
                          : nullptr);
            }
        }
    }

    std::vector<const FunctionDecl *> functions;
    std::vector<const Stmt *> code; // their bodies, and all initialisers

  private:
    void add(const FunctionDecl *function)
    {
        for (const clang::ParmVarDecl *parameter : function->parameters()) {
            code.push_back(parameter->getInit());
        }
        if (const auto *constructor = dyn_cast<clang::CXXConstructorDecl>(function)) {
            llvm::for_each(constructor->inits(), [&](const auto *each) { code.push_back(each->getInit()); });
        }
        code.push_back(function->getBody());
        if (function->isDependentContext() || !function->doesThisDeclarationHaveABody() || function->isDefaulted() ||
            !function->getBody() || !syntax.is_users(function->getBody()->getBeginLoc())) {
            return;
        }
        functions.push_back(function);
        walk(function->getBody(), [&](const Stmt *each) {
            const auto *lambda = dyn_cast<clang::LambdaExpr>(each);
            if (lambda) {
                visit(lambda->isGenericLambda() ? static_cast<const clang::Decl *>(lambda->getDependentCallOperator())
                                                : lambda->getCallOperator());
            }
            return !lambda;
        });
    }

    const Syntax &syntax;
    std::set<const clang::Decl *> seen;
};

// Whether it names a virtual function as a member, or turns a pointer to a member into one of another class.
bool makes_odd_member(const Stmt *statement)
{
    const auto *cast = dyn_cast<clang::CastExpr>(statement);
    const auto *unary = dyn_cast<clang::UnaryOperator>(statement);
    const auto *name = unary ? dyn_cast<clang::DeclRefExpr>(stripped(unary->getSubExpr())) : nullptr;
    const auto *method = name ? dyn_cast<clang::CXXMethodDecl>(name->getDecl()) : nullptr;
    return (method && method->isVirtual()) || (cast && cast->getType()->isMemberFunctionPointerType() &&
                                               (cast->getCastKind() == clang::CK_BaseToDerivedMemberPointer ||
                                                cast->getCastKind() == clang::CK_DerivedToBaseMemberPointer));
}

void hand_over(const Sites &sites, dperf_survey &survey)
{
    std::map<uint32_t, uint32_t> index_of = {{DPERF_NONE, DPERF_NONE}};
    for (auto [keyword, loop] : sites.loops) {
        index_of[keyword] = static_cast<uint32_t>(survey.loops.count);
        loop.parent = index_of[loop.parent];
        // A template's instances may have disagreed on the loop around it.
        while (loop.parent != DPERF_NONE && survey.loops.items[loop.parent].refusal != DPERF_REASON_NONE) {
            loop.parent = survey.loops.items[loop.parent].parent;
        }
        DPERF_PUSH(survey.loops, loop);
    }
    for (auto [span, condition] : sites.conditions) {
        condition.exits_loop = index_of[condition.exits_loop];
        DPERF_PUSH(survey.conditions, condition);
    }
    for (const auto &[span, names] : sites.privates) {
        dperf_private_site site = {span.first, span.second, {}};
        llvm::for_each(names, [&](const std::string &name) { dperf_strings_add(&site.names, name.c_str()); });
        DPERF_PUSH(survey.privates, site);
    }
    for (const auto &[place, hints] : sites.hints) {
        for (const std::string &words : std::set<std::string>(hints.begin(), hints.end())) {
            DPERF_PUSH(survey.pragmas, dperf_pragma_site{place, dperf_copy_string(words.c_str())});
        }
    }
}

class Surveyor : public clang::ASTConsumer
{
  public:
    Surveyor(const dperf_flat_text &text, dperf_survey &result) : flat(text), survey(result)
    {
    }

    // The system's code is half of Clang's work on a C++ file, and has no loops to rewrite.
    bool shouldSkipFunctionBody(clang::Decl *function) override
    {
        return !Syntax(function->getASTContext(), flat).is_users(function->getLocation());
    }

    void HandleTranslationUnit(clang::ASTContext &context) override
    {
        if (context.getDiagnostics().hasErrorOccurred()) {
            return;
        }
        Syntax syntax(context, flat);
        FunctionFinder finder(syntax);
        finder.visit(context.getTranslationUnitDecl());
        const std::set<const FunctionDecl *> hot = find_hot_functions(syntax, finder.functions);
        const std::set<const FunctionDecl *> exposed = find_exposed_functions(syntax, finder.functions);
        Sites sites;
        for (const FunctionDecl *function : finder.functions) {
            choose_loops(syntax, function, {hot.count(function) > 0, exposed.count(function) > 0}, sites);
            choose_privates(syntax, function, sites);
            choose_conditions(syntax, function, hot.count(function) > 0, sites);
        }
        choose_copies(syntax, finder.functions, sites);
        hand_over(sites, survey);
        survey.has_odd_members =
            llvm::any_of(finder.code, [](const Stmt *each) { return any(each, makes_odd_member); });
        if (flat.inlines) {
            choose_inlined(syntax, finder.functions, hot, sites, survey);
        }
    }

  private:
    const dperf_flat_text &flat;
    dperf_survey &survey;
};

class SurveyAction : public clang::ASTFrontendAction
{
  public:
    SurveyAction(const dperf_flat_text &text, dperf_survey &result) : flat(text), survey(result)
    {
    }

    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &instance, llvm::StringRef) override
    {
        instance.getFrontendOpts().SkipFunctionBodies = true;
        return std::make_unique<Surveyor>(flat, survey);
    }

  private:
    const dperf_flat_text &flat;
    dperf_survey &survey;
};

bool run(const dperf_strings &words, clang::FrontendAction &&action, const char *output, dperf_error *error)
{
    FirstError errors;
    std::vector<const char *> command = {DPERF_CLANG};
    command.insert(command.end(), words.items, words.items + words.count);
    clang::CreateInvocationOptions options;
    options.Diags = clang::CompilerInstance::createDiagnostics(new clang::DiagnosticOptions, &errors, false);
    const std::shared_ptr<clang::CompilerInvocation> invocation = clang::createInvocation(command, options);
    if (invocation && errors.message.empty()) {
        invocation->getFrontendOpts().OutputFile = output;
        clang::CompilerInstance instance;
        instance.setInvocation(invocation);
        instance.createDiagnostics(&errors, false);
        instance.setVerboseOutputStream(llvm::nulls());
        instance.ExecuteAction(action);
    }
    return (invocation && errors.message.empty()) ||
           dperf_fail(error, "Clang cannot read it (%s)", errors.message.c_str());
}

} // namespace
} // namespace dperf

bool dperf_clang_preprocess(const dperf_strings *words, const char *output, dperf_error *error)
{
    return dperf::run(*words, clang::PrintPreprocessedAction(), output, error);
}

bool dperf_clang_compile(const dperf_strings *words, const char *bitcode, dperf_error *error)
{
    return dperf::run(*words, clang::EmitBCAction(), bitcode, error);
}

bool dperf_survey_text(const dperf_flat_text *flat, const dperf_strings *words, dperf_survey *survey,
                       dperf_error *error)
{
    return dperf::run(*words, dperf::SurveyAction(*flat, *survey), "", error);
}
